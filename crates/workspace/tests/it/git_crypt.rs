//! Worktrees of a repository that uses the real git-crypt.

use std::fs;

use baton_workspace::{DiffForm, GitCrypt, Merge};

use crate::support::{BRANCH, Folder, NOTHING};

const SECRET: &str = "vault/key.txt";

/// Unlocked, with one encrypted file. The key is also in `../key`.
fn repository() -> Folder {
    let main = Folder::repository();
    main.git(&["crypt", "init"]);
    main.git(&["crypt", "export-key", "../key"]);
    main.write(".gitattributes", "vault/** filter=git-crypt diff=git-crypt\n");
    main.write(SECRET, "plain one\n");
    main.commit("Add a secret");
    main
}

#[track_caller]
fn assert_no_plain_text(main: &Folder) {
    assert!(!main.git(&["cat-file", "--batch-all-objects", "--batch"]).contains("plain "));
}

#[test]
fn a_worktree_reads_and_commits_secrets_with_the_default_key_and_a_named_one() {
    let main = repository();
    main.git(&["crypt", "init", "--key-name", "ops"]);
    main.write("ops/.gitattributes", "*.txt filter=git-crypt-ops diff=git-crypt-ops\n");
    main.write("ops/key.txt", "plain ops\n");
    let base = main.commit("Add another key");
    assert_eq!(main.workspace().git_crypt().unwrap(), Some(GitCrypt::Unlocked));

    let run = main.worktree();
    assert_eq!([run.read(SECRET), run.read("ops/key.txt")], ["plain one\n", "plain ops\n"]);
    run.write(SECRET, "plain two\n");
    run.write("ops/new.txt", "plain new\n");
    assert_eq!(run.checkpoint().left_out, NOTHING);

    assert_no_plain_text(&main);
    let read = |patch: &mut dyn std::io::BufRead| std::io::read_to_string(patch);
    let patch = main.workspace().read_diff(&base, &run.head().0, DiffForm::Readable, read).unwrap();
    assert!(patch.contains("-plain one\n+plain two\n") && patch.contains("+plain new"), "{patch}");
    run.workspace().remove_worktree().unwrap();
    assert!(main.top.join(".git/git-crypt/keys/default").exists());
}

#[test]
fn a_secret_is_left_out_when_its_attribute_is_removed_or_the_person_locks() {
    let main = repository();
    let run = main.worktree();
    run.write(SECRET, "plain two\n");
    run.write(".gitattributes", "");
    assert_eq!(run.checkpoint().left_out, [SECRET]);

    run.write(".gitattributes", main.read(".gitattributes"));
    main.git(&["crypt", "lock"]);
    run.write("vault/new.txt", "plain new\n");
    assert_eq!(run.checkpoint().left_out, [SECRET, "vault/new.txt"]);

    main.git(&["crypt", "unlock", "../key"]);
    assert_eq!(run.checkpoint().left_out, NOTHING);
    assert_no_plain_text(&main);
}

#[test]
fn a_worktree_of_a_locked_repository_is_decrypted_after_an_unlock_and_never_encrypted_twice() {
    let main = repository();
    main.git(&["crypt", "lock"]);
    assert_eq!(main.workspace().git_crypt().unwrap(), Some(GitCrypt::Locked));
    let run = main.worktree();
    let encrypted = fs::read(run.top.join(SECRET)).unwrap();
    assert!(encrypted.starts_with(b"\0GITCRYPT\0"));

    main.git(&["crypt", "unlock", "../key"]);
    run.remove(SECRET);
    run.write(SECRET, encrypted);
    run.checkpoint();
    assert_eq!(run.head(), main.head());

    main.workspace().add_worktree(&run.top, BRANCH, &main.head()).unwrap();
    assert_eq!((run.read(SECRET), run.status()), ("plain one\n".into(), String::new()));
}

#[test]
fn a_filter_that_does_not_work_is_an_error() {
    assert_eq!(Folder::repository().workspace().git_crypt().unwrap(), None);
    let main = repository();
    main.remove(".git/git-crypt");
    assert!(main.workspace().git_crypt().unwrap_err().to_string().contains("git-crypt"));
}

#[test]
fn changes_on_both_sides_are_merged_by_line_or_get_markers() {
    let (main, file) = (repository(), "vault/my \"keys\" [1].txt");
    let lines = |first: &str, last: &str| format!("plain {first}\n2\n3\n4\nplain {last}\n");
    main.write(file, lines("1", "5"));
    main.commit("Add keys");
    let run = main.worktree();
    let change = |own: String, persons: String| {
        run.write(file, own);
        run.checkpoint();
        main.write(file, persons);
        let moved = main.commit("Move on");
        let can_land = main.workspace().plan_landing(&moved, &run.head(), &[]).unwrap().is_ok();
        (can_land, run.workspace().merge(&moved, &[], "Update").unwrap())
    };

    assert_eq!(change(lines("run", "5"), lines("1", "main")), (true, Merge::Done(run.head())));
    assert_eq!(run.read(file), lines("run", "main"));
    let conflict = (false, Merge::Conflicts(vec![file.into()]));
    assert_eq!(change(lines("run", "a"), lines("1", "b")), conflict);
    assert_eq!(run.workspace().conclude_merge().unwrap(), [file]);
    assert_no_plain_text(&main);
}
