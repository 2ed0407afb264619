//! A snapshot's id changes exactly when the files do.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::time::{Duration, SystemTime};

use baton_core::content::ContentId;
use baton_workspace::{Error, MAX_UNTRACKED_BYTES};

use crate::support::{Folder, NOTHING, ODD_NAMES};

/// What holds with git and without.
fn both() -> [Folder; 2] {
    let plain = Folder::plain();
    plain.write("a.txt", "one\n");
    plain.write("src/b.txt", "two\n");
    [Folder::repository(), plain]
}

#[test]
fn the_id_follows_the_files_and_not_the_index_the_commit_or_the_worktree() {
    let main = Folder::repository();
    let start = main.snapshot();
    main.write("a.txt", "edited\n");
    main.write("empty", "");
    let edited = main.snapshot();
    assert_ne!(edited, start);

    for step in [&["add", "-N", "empty"][..], &["add", "."], &["rm", "--cached", "src/b.txt"]] {
        main.git(step);
        assert_eq!(main.snapshot(), edited, "{step:?}");
    }
    main.commit("Edit");
    assert_eq!((main.snapshot(), main.worktree().snapshot()), (edited.clone(), edited));
    main.write("a.txt", "one\n");
    main.remove("empty");
    assert_eq!(main.snapshot(), start);
}

#[test]
fn every_kind_of_edit_is_named() {
    for folder in both() {
        let check = |edit: &dyn Fn(), named: &[&str]| assert_eq!(folder.changes(&[], edit), named);
        check(&|| folder.make_executable("a.txt"), &["M a.txt"]);
        check(&|| folder.write(".gitignore", "\u{feff}*.log\r\n"), &["A .gitignore"]);
        check(&|| folder.write("src/run.log", "ignored"), &[]);
        check(&|| folder.write(".claude/settings.local.json", "{}"), &[]);
        check(&|| folder.remove("a.txt"), &["D a.txt"]);
        check(&|| folder.write("a.txt/inner", "a folder now"), &["A a.txt/inner"]);
        check(&|| folder.remove("src"), &["D src/b.txt"]);
        check(&|| symlink("a.txt", folder.top.join("src")).unwrap(), &["A src"]);
    }
}

#[test]
fn odd_file_names_are_only_names() {
    for folder in both() {
        let added = folder.changes(&[], || ODD_NAMES.iter().for_each(|n| folder.write(n, "x")));
        assert_eq!(added, ODD_NAMES.map(|name| format!("A {name}")));
        let latin1 = folder.changes(&[], || folder.write(OsStr::from_bytes(b"caf\xe9"), "x"));
        assert_eq!(latin1, ["A caf\u{fffd}"]);
        for name in ODD_NAMES {
            let edit = || [name, "a.txt"].iter().for_each(|path| folder.write(path, name));
            assert_eq!(folder.changes(&[name], edit), [format!("M {name}")]);
        }
    }
}

#[test]
fn a_tracked_file_that_became_a_pipe_counts_as_deleted() {
    let (_main, run) = Folder::run();
    run.git(&["update-index", "--assume-unchanged", "src/b.txt"]);
    let changes = run.changes(&[], || {
        for path in ["a.txt", "src/b.txt"] {
            run.remove(path);
            let made = std::process::Command::new("mkfifo").arg(run.top.join(path)).status();
            assert!(made.unwrap().success());
        }
    });
    assert_eq!(changes, ["D a.txt", "D src/b.txt"]);
    assert!(run.checkpoint().created);
}

#[test]
fn an_edit_of_the_same_size_in_the_same_instant_shows() {
    let main = Folder::repository();
    // Pinning the times makes certain what a quick edit hits only sometimes.
    main.git(&["config", "core.trustctime", "false"]);
    let instant = SystemTime::now() - Duration::from_secs(100);
    let pin = |path| File::open(main.top.join(path)).unwrap().set_modified(instant).unwrap();
    pin("a.txt");
    main.git(&["update-index", "--refresh"]);
    pin(".git/index");

    let changes = main.changes(&[], || {
        main.write("a.txt", "uno\n");
        pin("a.txt");
        // The copy is written for this before the edit is hashed.
        main.remove("src");
    });

    assert_eq!(changes, ["M a.txt", "D src/b.txt"]);
}

#[test]
fn assume_unchanged_and_skip_worktree_hide_nothing() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let (_main, run) = Folder::run();
        let mark = || _ = run.git(&["update-index", flag, "a.txt", "src/b.txt"]);
        assert_eq!(run.changes(&[], mark), NOTHING);
        let marks = run.git(&["ls-files", "-v"]);

        assert_eq!(run.changes(&[], || run.write("a.txt", "hidden\n")), ["M a.txt"]);
        assert_eq!(run.changes(&[], || run.remove("src")), ["D src/b.txt"], "{flag}");

        assert_eq!(run.git(&["ls-files", "-v"]), marks);
        run.checkpoint();
        assert_eq!(run.git(&["ls-tree", "-r", "--name-only", "HEAD"]), "a.txt");
        assert_eq!(run.show("HEAD", "a.txt"), "hidden");
    }
}

#[test]
fn a_hidden_file_whose_folder_became_a_link_counts_as_deleted() {
    let main = Folder::repository();
    main.git(&["update-index", "--assume-unchanged", "src/b.txt"]);
    let changes = main.changes(&[], || {
        std::fs::rename(main.top.join("src"), main.top.join("lib")).unwrap();
        symlink("lib", main.top.join("src")).unwrap();
    });
    assert_eq!(changes, ["A lib/b.txt", "A src", "D src/b.txt"]);
}

#[test]
fn files_outside_a_sparse_checkout_are_not_deleted() {
    for index in ["--sparse-index", "--no-sparse-index"] {
        let (_main, run) = Folder::run();
        let narrow = || _ = run.git(&["sparse-checkout", "set", "--cone", index, "docs"]);
        assert_eq!(run.changes(&[], narrow), NOTHING);
        assert_eq!(run.changes(&[], || run.write("other/c.txt", "x")), ["A other/c.txt"]);

        run.checkpoint();

        assert_eq!(run.git(&["diff", "--name-status", "main", "HEAD"]), "A\tother/c.txt");
        assert!(run.status().is_empty() && !run.checkpoint().created);
    }
}

#[test]
fn a_huge_untracked_file_is_noticed_and_never_stored() {
    let (main, run) = Folder::run();
    let huge = || run.write_sparse("dump.bin", MAX_UNTRACKED_BYTES + 1);
    assert_eq!(run.changes(&[], huge), ["A dump.bin"]);
    run.write("small.txt", "kept");

    assert_eq!(run.checkpoint().left_out, ["dump.bin"]);

    assert_eq!(run.status(), "?? dump.bin");
    let sizes = main.git(&["cat-file", "--batch-all-objects", "--batch-check=%(objectsize)"]);
    assert!(sizes.lines().all(|size| size.parse::<u64>().unwrap() < 1000), "{sizes}");
}

#[test]
fn snapshots_leave_a_sound_repository_and_say_when_they_are_gone() {
    let main = Folder::repository();
    let start = main.snapshot();
    main.write("src/never-stored.txt", "x");
    let later = main.snapshot();

    main.git(&["fsck", "--full", "--strict"]);
    main.git(&["gc"]);
    main.git(&["fsck", "--full", "--strict"]);
    main.git(&["gc", "--prune=now"]);

    for gone in [later, ContentId("--output=x".into()), ContentId("sha256:00".into())] {
        assert_eq!(main.workspace().changes(&start, &gone).unwrap(), None);
    }
}

#[test]
fn a_scope_sees_only_its_own_paths() {
    for folder in both() {
        assert_eq!(folder.scoped(&["./src/"]), folder.scoped(&["src"]));
        assert_eq!(folder.scoped(&["src", "."]), folder.snapshot());
        let edit = || {
            for path in ["a.txt", "src-old/c.txt", "src/new.txt", "later/d.txt"] {
                folder.write(path, "edited");
            }
            folder.remove("src/b.txt");
        };
        assert_eq!(
            folder.changes(&["src", "later/d.txt"], edit),
            ["A later/d.txt", "D src/b.txt", "A src/new.txt"]
        );
        for outside in ["..", "src/../..", "/etc"] {
            let refused = folder.workspace().snapshot(&[outside.into()]);
            assert!(matches!(refused, Err(Error::Scope(_))), "{outside}");
        }
    }
}

#[test]
fn a_repository_with_no_commit_has_content_too() {
    let fresh = Folder::plain().init(&[]);
    assert_eq!(fresh.changes(&[], || fresh.write("a.txt", "x")), ["A a.txt"]);
    assert_eq!(fresh.workspace().head().unwrap(), None);
    assert!(!fresh.top.join(".git/index").exists());
}

#[test]
fn a_scope_of_only_ignored_files_is_refused() {
    for folder in [Folder::repository(), Folder::plain()] {
        folder.write(".gitignore", "build/\n*.log\n");
        ["a.txt", "build/out", "logs/a.log"].iter().for_each(|path| folder.write(path, "x"));
        for path in ["build", "build/out", "logs"] {
            let refusal = folder.workspace().snapshot(&[path.into()]).unwrap_err();
            assert!(
                matches!(&refusal, baton_workspace::Error::IgnoredScope(named) if named == path),
                "{refusal}"
            );
        }
        assert_eq!(folder.scoped(&["build", "a.txt"]), folder.scoped(&["a.txt"]));
        assert_eq!(folder.changes(&["a.txt"], || folder.remove("a.txt")), ["D a.txt"]);
    }
}
