//! Landing in the cases that need a furnished worktree or a start from uncommitted work.

use baton_core::ids::CommitId;
use baton_workspace::{LandRequest, Obstacle, RemovalBlocker};

use crate::support::{BRANCH, Folder};

#[track_caller]
fn land(main: &Folder, run: &Folder, handed_over: &[CommitId]) -> Result<CommitId, Obstacle> {
    main.git(&["config", "user.name", "Person"]);
    main.git(&["config", "user.email", "person@example.invalid"]);
    let workspace = main.workspace();
    let landing = workspace.plan_landing(&main.head(), &run.head(), handed_over).unwrap()?;
    workspace.fetch_submodule_commits(&landing, &run.workspace()).unwrap();
    workspace.land(&landing, &LandRequest { message: "Land", squash: false, handed_over }).unwrap()
}

#[test]
fn files_that_were_handed_over_are_not_in_the_way_unless_edited_since() {
    let main = Folder::repository();
    main.write("a.txt", "begun\n");
    main.git(&["add", "a.txt"]);
    main.write("new.txt", "begun\n");
    main.remove("src/b.txt");
    let base = [main.workspace().commit_working_files("As it is").unwrap().commit];
    let run = main.at("../the run");
    main.workspace().add_worktree(&run.top, BRANCH, &base[0]).unwrap();
    run.write("a.txt", "finished\n");
    run.checkpoint();

    main.write("new.txt", "edited since\n");
    assert_eq!(land(&main, &run, &base), Err(Obstacle::WouldOverwrite(vec!["new.txt".into()])));
    main.write("new.txt", "begun\n");
    assert_eq!(land(&main, &run, &[]), Err(Obstacle::WouldOverwrite(vec!["a.txt".into()])));
    assert_eq!(land(&main, &run, &base), Ok(main.head()));
    assert_eq!((main.read("a.txt"), main.status()), ("finished\n".into(), String::new()));
}

#[test]
fn a_sparse_checkout_takes_a_landing_outside_its_cone() {
    let (main, run) = Folder::run();
    run.write("src/b.txt", "changed\n");
    run.checkpoint();
    main.git(&["sparse-checkout", "set", "docs"]);
    assert_eq!(land(&main, &run, &[]), Ok(main.head()));
    assert_eq!((main.show("HEAD", "src/b.txt"), main.status()), ("changed".into(), String::new()));
}

#[test]
fn submodule_commits_and_edited_copies_keep_a_worktree_until_they_are_home() {
    let main = Folder::repository();
    main.write(".gitignore", ".env\n");
    main.write(".worktreeinclude", ".env\n");
    main.write(".env", "KEY=1\n");
    main.with_submodule("lib");
    let run = main.worktree();
    let workspace = run.workspace();
    workspace.set_up(&main.workspace()).unwrap();
    workspace.mark_set_up().unwrap();
    assert_eq!(workspace.removal_blocker().unwrap(), None);
    run.write(".env", "KEY=2\n");
    assert_eq!(
        workspace.removal_blocker().unwrap(),
        Some(RemovalBlocker::Included(vec![".env".into()]))
    );
    run.remove(".env");

    run.write("lib/a.txt", "changed\n");
    assert_eq!(
        workspace.removal_blocker().unwrap(),
        Some(RemovalBlocker::LeftOut(vec!["lib".into()]))
    );
    run.at("lib").commit("Change the library");
    run.checkpoint();
    assert_eq!(workspace.removal_blocker().unwrap(), Some(RemovalBlocker::Submodule("lib".into())));

    let landed = main.workspace().as_of(&land(&main, &run, &[]).unwrap());
    assert_eq!(landed.snapshot(&[]).unwrap(), run.snapshot());
    assert_eq!(landed.snapshot(&["lib/a.txt".into()]).unwrap(), run.scoped(&["lib/a.txt"]));
    assert_eq!(workspace.removal_blocker().unwrap(), None);
    workspace.remove_worktree().unwrap();
    main.git(&["submodule", "update"]);
    assert_eq!((main.read("lib/a.txt"), main.status()), ("changed\n".into(), String::new()));

    let again = main.worktree();
    again.workspace().set_up(&main.workspace()).unwrap();
    assert_eq!(again.read("lib/a.txt"), "changed\n");
}
