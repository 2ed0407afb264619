//! Landing in the cases that need a furnished worktree or a start from uncommitted work.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;

use baton_core::ids::CommitId;
use baton_workspace::{LandRequest, Obstacle, RemovalBlocker, Workspace};

use crate::support::{BRANCH, Folder};

#[track_caller]
fn land(main: &Folder, run: &Folder, handed_over: &[CommitId]) -> Result<CommitId, Obstacle> {
    main.git(&["config", "user.name", "Person"]);
    main.git(&["config", "user.email", "person@example.invalid"]);
    let workspace = main.workspace();
    let landing = workspace.plan_landing(&main.head(), &run.head(), handed_over).unwrap()?;
    workspace.fetch_submodule_commits(&landing, &run.workspace()).unwrap();
    let request = LandRequest { branch: "main", message: "Land", squash: false, handed_over };
    workspace.land(&landing, &request).unwrap().map(|made| made.commit)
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

#[test]
fn a_worktree_with_a_read_only_folder_is_removed() {
    let (main, run) = Folder::run();
    main.write(".git/info/exclude", "cache\n");
    run.write("cache/module@v1/file.go", "package module\n");
    for folder in ["cache/module@v1", "cache"] {
        fs::set_permissions(run.top.join(folder), fs::Permissions::from_mode(0o555)).unwrap();
    }
    assert_eq!(run.workspace().removal_blocker().unwrap(), None);
    run.workspace().remove_worktree().unwrap();
    assert!(!run.top.exists() && !Workspace::removal_path(&run.top).exists());
}

/// Root may delete anything, so the test above shows nothing when it runs as root.
#[test]
fn an_ordinary_user_can_remove_such_a_worktree_too() {
    const NOBODY: u32 = 65534;
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
    // A copy, since that user may not be able to reach the original.
    let program = folder.path().join("tests");
    let copy = Command::new("cp").arg(std::env::current_exe().unwrap()).arg(&program).status();
    assert!(copy.unwrap().success());
    let mut tests = Command::new(program);
    tests
        .arg("a_worktree_with_a_read_only_folder")
        .current_dir(&folder)
        .env("TMPDIR", folder.path());
    if folder.path().metadata().unwrap().uid() == 0 {
        tests.uid(NOBODY).gid(NOBODY);
    }
    let said = String::from_utf8(tests.output().unwrap().stdout).unwrap();
    assert!(said.contains("ok. 1 passed"), "{said}");
}

#[test]
fn a_landing_follows_renames_attributes_and_the_projects_merge_driver() {
    let main = Folder::repository();
    let lines = "1\n2\n3\n4\n5\n6\n";
    main.write("src/.gitattributes", "*.log merge=union\n*.gen merge=own\n");
    main.write("merge.sh", "echo merged > \"$1\"\n");
    for file in ["old.txt", "src/changes.log", "src/x.gen"] {
        main.write(file, format!("{file}\n{lines}"));
    }
    main.commit("Add files");
    let run = main.worktree();
    let change_both_and_land = |file: &str| {
        run.write(file, "run\n");
        run.checkpoint();
        main.write(file, "main\n");
        main.commit("Move on");
        land(&main, &run, &[]).map(|_| main.read(file))
    };

    run.git(&["mv", "old.txt", "new.txt"]);
    main.write("old.txt", format!("old.txt\n{lines}7\n"));
    assert_eq!(change_both_and_land("src/changes.log").unwrap(), "main\nrun\n");
    assert!(main.read("new.txt").ends_with("6\n7\n"));
    main.git(&["config", "merge.own.driver", "sh merge.sh %A"]);
    assert_eq!(change_both_and_land("src/x.gen").unwrap(), "merged\n");
    assert_eq!(change_both_and_land("a.txt"), Err(Obstacle::Conflicts(vec!["a.txt".into()])));
    assert_eq!(main.status(), "");
}
