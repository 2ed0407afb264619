//! Submodules, and repositories that merely lie inside another.

use crate::support::{Folder, NOTHING};

fn with_submodule() -> Folder {
    let main = Folder::repository();
    let library = main.at("../library").init(&[]).with_first_commit();
    let source = library.top.to_str().unwrap();
    main.git(&["-c", "protocol.file.allow=always", "submodule", "add", source, "vendor/lib"]);
    main.git(&["config", "-f", ".gitmodules", "submodule.vendor/lib.ignore", "all"]);
    main.commit("Add the library");
    main
}

#[test]
fn an_edit_in_a_submodule_shows_and_committing_it_changes_nothing() {
    let main = with_submodule();
    let inner = main.at("vendor/lib");
    assert_eq!(main.changes(&[], || inner.write("a.txt", "x")), ["M vendor/lib/a.txt"]);
    assert_eq!(main.changes(&[], || _ = inner.commit("Edit")), NOTHING);

    let edit = || ["a.txt", "src/b.txt"].iter().for_each(|path| inner.write(path, "y"));
    assert_eq!(main.changes(&["vendor/lib/src"], edit), ["M vendor/lib/src/b.txt"]);
    assert_eq!(main.changes(&[], || main.remove("vendor")), ["D vendor/lib"]);
}

#[test]
fn a_checkpoint_takes_a_submodules_commit_and_names_its_uncommitted_work() {
    let main = with_submodule();
    let run = main.worktree();
    assert!(!run.checkpoint().created);
    run.git(&["-c", "protocol.file.allow=always", "submodule", "update", "--init"]);
    let inner = run.at("vendor/lib");
    inner.write("a.txt", "committed");
    let commit = inner.commit("Edit");
    inner.write("a.txt", "not committed");

    assert_eq!(run.checkpoint().left_out, ["vendor/lib"]);

    assert_eq!(run.git(&["rev-parse", "HEAD:vendor/lib"]), commit.0);
    assert_eq!(inner.status(), " M a.txt");
}

#[test]
fn files_in_a_submodule_that_is_not_checked_out_are_not_overlooked() {
    let main = with_submodule();
    let run = main.worktree();

    for (scope, content) in [(&[][..], "one"), (&[], "two"), (&["vendor/lib/new.c"], "three")] {
        let changes = run.changes(scope, || run.write("vendor/lib/new.c", content));
        assert_eq!(changes, ["M vendor/lib"]);
    }

    assert_eq!(run.checkpoint().left_out, ["vendor/lib"]);
}

#[test]
fn a_nested_repository_counts_by_its_files_with_or_without_a_commit() {
    let (_main, run) = Folder::run();
    let nested = run.at("tools/new one").init(&[]);
    let deeper = nested.at("deeper").init(&[]);
    assert_eq!(run.changes(&[], || nested.write("x", "1")), ["A tools/new one/x"]);
    assert_eq!(run.changes(&[], || deeper.write("y", "1")), ["A tools/new one/deeper/y"]);
    assert_eq!(run.changes(&[], || _ = deeper.commit("Start")), NOTHING);
    let edit = || [&nested, &deeper].iter().for_each(|inner| inner.write("z", "1"));
    assert_eq!(run.changes(&["tools/new one/deeper/z"], edit), ["A tools/new one/deeper/z"]);
    run.write("a.txt", "edited");

    assert_eq!(run.checkpoint().left_out, ["tools/new one"]);

    assert_eq!(run.git(&["diff", "--name-only", "main", "HEAD"]), "a.txt");
}

#[test]
fn a_nested_repository_may_use_another_hash() {
    for (outer, inner) in [("sha1", "sha256"), ("sha256", "sha1")] {
        let main = Folder::plain().init(&["--object-format", outer]).with_first_commit();
        let nested = main.at("nested").init(&["--object-format", inner]);
        assert_eq!(main.changes(&[], || nested.write("x", "1")), ["M nested"]);
    }
}

#[test]
fn a_repository_in_place_of_a_tracked_file_counts_by_its_files() {
    let main = Folder::repository();
    main.remove("a.txt");
    let nested = main.at("a.txt").init(&[]);
    assert_eq!(main.changes(&[], || nested.write("x", "1")), ["A a.txt/x"]);
    assert_eq!(main.changes(&[], || _ = nested.commit("Start")), NOTHING);
}

#[test]
fn a_worktree_inside_the_checkout_is_no_part_of_it() {
    let main = Folder::repository();
    let add = || _ = main.git(&["worktree", "add", ".claude/worktrees/other"]);
    assert_eq!(main.changes(&[], add), NOTHING);
}
