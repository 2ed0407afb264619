//! What is particular to a folder without git.

use baton_core::ids::CommitId;
use baton_workspace::{Error, MAX_PLAIN_BYTES};

use crate::support::{Folder, NOTHING, request};

#[test]
fn caches_do_not_count_and_nothing_is_written_in_the_folder() {
    let folder = Folder::plain();
    let build = || {
        for path in ["pkg/__pycache__/a.pyc", "node_modules/x/index.js", "target/CACHEDIR.TAG"] {
            folder.write(path, "generated");
        }
    };
    assert_eq!(folder.changes(&[], build), NOTHING);
    assert_eq!(folder.changes(&[], || folder.write(".env", "x")), ["A .env"]);
    assert_eq!(folder.files().len(), 4);
}

#[test]
fn a_lost_or_damaged_manifest_leaves_the_files_unnamed() {
    let folder = Folder::plain();
    let before = folder.snapshot();
    folder.write("a.txt", "x");
    let after = folder.snapshot();
    let manifests = folder.at("../manifests");

    manifests.files().keys().for_each(|path| manifests.write(path, "other\0file\0"));
    assert_eq!(folder.workspace().changes(&before, &after).unwrap(), None);
    manifests.remove("");
    assert_eq!(folder.workspace().changes(&before, &after).unwrap(), None);
}

#[test]
fn past_the_limit_it_refuses_unless_the_scope_is_small() {
    let folder = Folder::plain();
    folder.write_sparse("film.mkv", MAX_PLAIN_BYTES + 1);

    let refusal = folder.workspace().snapshot(&[]).unwrap_err().to_string();

    assert!(refusal.contains("more than 512 MiB"), "{refusal}");
    assert_eq!(folder.changes(&["src"], || folder.write("src/a", "x")), ["A src/a"]);
}

#[test]
fn there_is_nothing_to_commit_or_compare() {
    let folder = Folder::plain();
    let (workspace, commit) = (folder.workspace(), CommitId("HEAD".into()));
    assert_eq!((workspace.head().unwrap(), workspace.branch().unwrap()), (None, None));
    assert!(!workspace.is_dirty().unwrap() && workspace.unfinished().unwrap().is_none());
    for refusal in [
        workspace.checkpoint(&request()).err(),
        workspace.delta(&commit, &commit, 100).err(),
        workspace.working_tree().err(),
        workspace.subject(&commit).err(),
    ] {
        assert!(matches!(refusal, Some(Error::NotGit(_))), "{refusal:?}");
    }
}
