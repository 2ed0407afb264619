//! Merging a moved base into a run's worktree.

use baton_workspace::{Merge, Unfinished};

use crate::support::{Folder, NOTHING};

#[test]
fn a_merge_into_a_run_needs_no_identity_hook_or_signer_and_moves_submodules() {
    let main = Folder::repository();
    main.with_submodule("lib");
    let run = main.worktree();
    run.workspace().set_up(&main.workspace()).unwrap();
    run.write("run.txt", "run\n");
    run.checkpoint();
    main.write("lib/a.txt", "newer\n");
    main.at("lib").commit("Change the library");
    let moved = main.commit("Move on");
    main.hook("pre-merge-commit", "exit 1");
    for (key, value) in [("commit.gpgSign", "true"), ("merge.ff", "only")] {
        main.git(&["config", key, value]);
    }

    assert_eq!(run.workspace().merge(&moved, &[], "Update").unwrap(), Merge::Done(run.head()));
    assert_eq!((run.read("lib/a.txt"), run.status()), ("newer\n".into(), String::new()));
    assert_eq!(run.workspace().merge(&moved, &[], "Update").unwrap(), Merge::UpToDate);
}

#[test]
fn a_merge_into_a_run_is_concluded_only_without_markers() {
    let main = Folder::repository();
    main.write("a.txt", "<<<<<<< an example\none\n");
    main.commit("Explain markers");
    let run = main.worktree();
    run.write("a.txt", "<<<<<<< an example\nrun\n");
    run.checkpoint();
    main.write("a.txt", "<<<<<<< an example\nmain\n");
    let moved = main.commit("Move on");

    let workspace = run.workspace();
    for _ in 0..2 {
        let merge = workspace.merge(&moved, &[], "Update").unwrap();
        assert_eq!(merge, Merge::Conflicts(vec!["a.txt".into()]));
        assert_eq!(workspace.conclude_merge().unwrap(), ["a.txt"]);
        assert_eq!(workspace.unfinished().unwrap(), Some(Unfinished::Merge));
        run.git(&["add", "a.txt"]);
    }
    run.write("a.txt", "<<<<<<< an example\nboth\n");
    for _ in 0..2 {
        assert_eq!(workspace.conclude_merge().unwrap(), NOTHING);
        assert_eq!(run.git(&["log", "-1", "--format=%B"]), "Update");
        assert_eq!(run.git(&["rev-parse", "HEAD^2"]), moved.0);
        assert_eq!((workspace.unfinished().unwrap(), run.status()), (None, String::new()));
    }
    assert_eq!(workspace.merge(&moved, &[], "Update").unwrap(), Merge::UpToDate);
}
