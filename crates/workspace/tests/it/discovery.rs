//! Which working copy and project a folder belongs to.

use std::fs;
use std::sync::Arc;

use baton_workspace::{Error, Workspace};

use crate::support::{BRANCH, Folder, request};

#[test]
fn subfolders_links_and_worktrees_belong_to_one_project() {
    let (main, run) = Folder::run();
    let link = main.at("../link");
    std::os::unix::fs::symlink(&main.top, &link.top).unwrap();
    let project = main.workspace().project().clone();
    assert_eq!(project.root, main.top);

    for (folder, top) in [(main.at("src"), &main), (link, &main), (run.at("src"), &run)] {
        let found = folder.workspace();
        assert_eq!((found.project(), found.top()), (&project, &*top.top));
    }
}

#[test]
fn a_bare_repository_is_refused_and_its_worktrees_are_not() {
    let main = Folder::repository();
    let bare = main.at("../bare.git");
    main.git(&["clone", "--bare", ".", "../bare.git"]);
    bare.git(&["worktree", "add", "../linked"]);

    let refusal = Workspace::discover(&bare.top, Arc::new(main.env.clone()));

    assert!(matches!(refusal, Err(Error::Bare(_))), "{refusal:?}");
    let linked = main.at("../linked");
    assert_eq!(linked.workspace().project().root, linked.top);
}

#[test]
fn an_empty_dot_git_is_a_plain_folder_and_a_broken_one_is_an_error() {
    let folder = Folder::plain();
    fs::create_dir(folder.top.join(".git")).unwrap();
    assert!(!folder.workspace().project().is_git());

    folder.write(".git/HEAD", "rubbish");
    let refusal = Workspace::discover(&folder.top, Arc::new(folder.env.clone()));
    assert!(matches!(refusal, Err(Error::Git { .. })), "{refusal:?}");
}

#[test]
fn a_worktree_that_lost_its_link_is_not_taken_for_the_repository_around_it() {
    let (main, outer) = (Folder::repository(), Folder::repository());
    let run = outer.at("run");
    let worktree = main.workspace().add_worktree(&run.top, BRANCH, &main.head()).unwrap();
    run.remove(".git");

    assert!(worktree.head().is_err() && worktree.checkpoint(&request()).is_err());
}

#[test]
fn a_path_is_tracked_or_untracked_or_ignored() {
    let main = Folder::repository();
    main.write(".Conf/Local.yaml", "");
    main.write(".gitignore", "ignored\n");
    main.commit("Add settings");
    main.write("new", "");
    main.write("ignored", "");
    let workspace = main.workspace();
    for (path, expected) in [
        ("a.txt", (true, false)),
        ("new", (false, true)),
        ("ignored", (false, false)),
        ("*", (false, false)),
    ] {
        let tracked = workspace.is_tracked(path.as_ref()).unwrap();
        let untracked = workspace.is_untracked_and_unignored(path.as_ref()).unwrap();
        assert_eq!((tracked, untracked), expected, "{path}");
    }
    assert_eq!(
        workspace.tracked_ignoring_case(".conf").unwrap(),
        [".Conf/Local.yaml".into()].into()
    );
}
