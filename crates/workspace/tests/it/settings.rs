//! The person's settings and environment stop nothing, and nothing of theirs is touched.

use std::sync::Arc;

use baton_workspace::Workspace;

use crate::support::{BRANCH, Folder, request};

#[test]
fn commits_are_the_persons_if_git_knows_them_and_else_batons() {
    let (main, run) = Folder::run();
    let saved_by = |content: &str| {
        run.write("a.txt", content);
        run.checkpoint();
        run.git(&["log", "-1", "--format=%an %ae, %cn"])
    };
    assert_eq!(saved_by("1"), "Baton baton@localhost, Baton");
    main.git(&["config", "user.useConfigOnly", "true"]);
    main.git(&["config", "user.name", ""]);
    assert_eq!(saved_by("2"), "Baton baton@localhost, Baton");
    main.git(&["config", "user.name", "Zoë"]);
    main.git(&["config", "user.email", "zoe@example.invalid"]);
    assert_eq!(saved_by("3"), "Zoë zoe@example.invalid, Zoë");
}

#[test]
fn no_hook_signer_monitor_or_diff_program_runs() {
    let main = Folder::repository();
    main.write(".gitattributes", "* diff=own\n");
    let base = main.commit("Add attributes");
    let witness = main.at("../ran").top;
    let hooks = "pre-commit commit-msg post-commit post-checkout post-index-change \
                 reference-transaction";
    for hook in hooks.split(' ').map(|name| format!(".git/hooks/{name}")) {
        main.write(&hook, format!("#!/bin/sh\necho \"$0 $*\" >>'{}'\nexit 1\n", witness.display()));
        main.make_executable(&hook);
    }
    let program = main.at("../program");
    std::fs::copy(main.top.join(".git/hooks/pre-commit"), &program.top).unwrap();
    for key in ["gpg.program", "core.fsmonitor", "diff.external", "diff.own.textconv"] {
        main.git(&["config", key, program.top.to_str().unwrap()]);
    }
    for key in ["commit.gpgsign", "log.showSignature", "diff.noprefix", "core.safecrlf"] {
        main.git(&["config", key, "true"]);
    }
    main.git(&["config", "color.ui", "always"]);
    main.git(&["config", "core.autocrlf", "input"]);

    let run = main.worktree();
    assert_eq!(run.changes(&[], || run.write("a.txt", "edited\r\n")), ["M a.txt"]);
    assert!(run.workspace().is_dirty().unwrap());
    let saved = run.checkpoint();
    let patch = run.workspace().delta(&base, &saved.commit, 1000).unwrap().patch;

    assert!(patch.ends_with("+++ b/a.txt\n@@ -1 +1 @@\n-one\n+edited\n"), "{patch}");
    assert_eq!(std::fs::read_to_string(witness).ok(), None);
}

#[test]
fn variables_that_a_git_hook_inherits_lead_nowhere() {
    let (main, other) = (Folder::repository(), Folder::repository());
    let (mut env, before) = (main.env.clone(), other.files());
    for (name, path) in [
        ("GIT_DIR", ".git"),
        ("GIT_COMMON_DIR", ".git"),
        ("GIT_WORK_TREE", ""),
        ("GIT_INDEX_FILE", ".git/index"),
        ("GIT_OBJECT_DIRECTORY", ".git/objects"),
        ("GIT_QUARANTINE_PATH", ".git/objects"),
    ] {
        env.0.push((name, other.top.join(path).into()));
    }
    env.0.extend(["GIT_GLOB_PATHSPECS", "GIT_NAMESPACE"].map(|name| (name, "1".into())));
    env.0.extend(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|n| (n, "@1000 +0000".into())));
    let run = main.at("../run");

    let checkout = Workspace::discover(&main.top, Arc::new(env)).unwrap();
    let worktree = checkout.add_worktree(&run.top, BRANCH, &main.head()).unwrap();
    run.write("src/b.txt", "edited");
    assert_eq!(worktree.snapshot(&["src".into()]).unwrap(), run.scoped(&["src"]));
    worktree.checkpoint(&request()).unwrap();

    assert_eq!(run.show("HEAD", "src/b.txt"), "edited");
    let dates = run.git(&["log", "-1", "--format=%at %ct"]);
    assert!(dates.split(' ').all(|date| date != "1000"), "{dates}");
    assert!(before == other.files());
}

#[test]
fn the_persons_files_index_and_config_stay_byte_for_byte() {
    let main = Folder::repository();
    main.git(&["config", "core.splitIndex", "true"]);
    main.git(&["config", "core.untrackedCache", "true"]);
    main.write("a.txt", "staged");
    main.git(&["add", "a.txt"]);
    main.write("a.txt", "edited again");
    main.write("src/b.txt", "two\n");
    main.write("untracked.txt", "x");
    main.write(".git/index.lock", "the person's editor is at work");
    let theirs = || {
        let shared = ["objects", "worktrees", "refs/heads/loopkeep", "logs/refs/heads/loopkeep"];
        let git_dir = main.top.join(".git");
        let mut files = main.files();
        files.retain(|path, _| !shared.iter().any(|own| path.starts_with(git_dir.join(own))));
        files
    };
    let before = theirs();

    main.snapshot();
    main.scoped(&["src"]);
    assert!(main.workspace().is_dirty().unwrap());
    main.workspace().working_tree().unwrap();
    let run = main.worktree();
    assert!(!run.workspace().is_dirty().unwrap());
    run.write("a.txt", "the agent's");
    assert!(run.checkpoint().created);

    let after = theirs();
    assert_eq!(before.keys().collect::<Vec<_>>(), after.keys().collect::<Vec<_>>());
    assert!(before == after);
}
