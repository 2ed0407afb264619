//! Checkpoint commits, in every state in which a person may leave a worktree.

use baton_workspace::Unfinished;

use crate::support::{BRANCH, Folder, KEEP_REF, ODD_NAMES, request};

#[test]
fn all_files_go_into_one_commit_and_no_change_makes_none() {
    let (main, run) = Folder::run();
    let unchanged = run.checkpoint();
    assert_eq!((unchanged.commit, unchanged.created), (main.head(), false));
    ODD_NAMES.iter().for_each(|name| run.write(name, "x"));
    run.write(".gitignore", ".env\n");
    run.write(".env", "SECRET=1");
    run.write("a.txt", "staged");
    run.git(&["add", "a.txt"]);
    run.write("a.txt", "edited again");
    run.remove("src");
    let content = run.snapshot();

    let saved = run.checkpoint();

    assert!(saved.created && !saved.aside && saved.left_out.is_empty());
    assert_eq!((saved.commit, saved.switched_from), (run.head(), None));
    assert_eq!(run.git(&["rev-parse", "HEAD^{tree}"]), content.0);
    assert_eq!(run.git(&["log", "--format=%s"]), "Save the work\nStart");
    assert_eq!(run.git(&["status", "--porcelain", "--ignored"]), "!! .env");
    run.git(&["fsck", "--full"]);
}

#[test]
fn work_on_another_branch_comes_back_and_that_branch_stays_put() {
    let (_main, run) = Folder::run();
    run.git(&["switch", "--create", "mine"]);
    run.write("mine.txt", "x");
    let mine = run.commit("Mine");
    run.write("loose.txt", "x");

    assert_eq!(run.checkpoint().switched_from.as_deref(), Some("mine"));

    assert_eq!(run.git(&["branch", "--show-current"]), BRANCH);
    assert_eq!(run.git(&["log", "--format=%s"]), "Save the work\nMine\nStart");
    assert_eq!((run.git(&["rev-parse", "mine"]), run.status()), (mine.0, String::new()));
}

#[test]
fn a_detached_head_that_has_diverged_loses_neither_side() {
    let (_main, run) = Folder::run();
    run.write("agent.txt", "x");
    let agents = run.checkpoint().commit;
    run.git(&["switch", "--detach", "main"]);
    run.write("mine.txt", "x");
    let mine = run.commit("Mine");
    assert_eq!(run.workspace().branch().unwrap(), None);

    let saved = run.checkpoint();

    assert_eq!((saved.aside, saved.commit), (true, mine));
    assert_eq!(run.git(&["rev-parse", BRANCH]), agents.0);
    assert_eq!((run.show(KEEP_REF, "mine.txt"), run.status()), ("x".into(), String::new()));
}

#[test]
fn a_renamed_branch_or_an_orphan_is_no_obstacle() {
    for leave in [["branch", "--move", "other"], ["checkout", "--orphan", "other"]] {
        let (_main, run) = Folder::run();
        run.git(&leave);
        run.write("a.txt", "edited");

        assert_eq!(run.checkpoint().switched_from.as_deref(), Some("other"));

        assert_eq!(run.git(&["log", "--format=%s", BRANCH]), "Save the work\nStart");
    }
}

#[test]
fn a_branch_that_the_person_has_checked_out_elsewhere_does_not_move() {
    let (main, run) = Folder::run();
    run.git(&["switch", "--detach"]);
    main.git(&["switch", BRANCH]);
    run.write("a.txt", "edited");

    assert!(run.checkpoint().aside);

    assert_eq!((main.status(), run.show(KEEP_REF, "a.txt")), (String::new(), "edited".into()));
}

#[test]
fn an_unfinished_operation_is_named_saved_aside_and_left_as_it_is() {
    let cases: [(&[&str], _); 7] = [
        (&["merge", "main"], Unfinished::Merge),
        (&["rebase", "main"], Unfinished::Rebase),
        (&["rebase", "--apply", "main"], Unfinished::Rebase),
        (&["cherry-pick", "main"], Unfinished::CherryPick),
        (&["revert", "main"], Unfinished::Revert),
        (&["merge", "--squash", "main"], Unfinished::Conflicts),
        (&["bisect", "start"], Unfinished::Bisect),
    ];
    for (command, kind) in cases {
        let (main, run) = Folder::run();
        main.write("a.txt", "theirs\n");
        main.commit("Theirs");
        run.write("a.txt", "ours\n");
        let tip = run.commit("Ours");
        run.try_git(command);
        assert_eq!(run.workspace().unfinished().unwrap(), Some(kind), "{command:?}");
        assert_eq!(run.changes(&[], || run.write("a.txt", "half resolved")), ["M a.txt"]);
        let own = main.at(".git/worktrees");
        let before = (own.files(), run.files());

        let (saved, again) = (run.checkpoint(), run.checkpoint());

        assert!(saved.aside && saved.created && !again.created, "{command:?}");
        assert_eq!(run.show(KEEP_REF, "a.txt"), "half resolved");
        assert_eq!(run.git(&["rev-parse", BRANCH]), tip.0);
        assert!(before == (own.files(), run.files()), "{command:?}");
    }
}

#[test]
fn a_process_that_a_filter_leaves_behind_is_not_waited_for() {
    let (main, run) = Folder::run();
    // It ends with the test's folder, or else says that it was waited for.
    let lingers = "(for _ in $(seq 600); do [ -d \"$HOME\" ] && sleep 0.1 || exit; done; \
                   : > \"$HOME/waited\") >/dev/null </dev/null &";
    main.git(&["config", "filter.f.required", "true"]);
    run.write(".gitattributes", "*.dat filter=f\n");
    run.write("a.dat", "x");

    main.git(&["config", "filter.f.clean", &format!("{lingers} echo no key >&2; exit 1")]);
    let refusal = run.workspace().checkpoint(&request()).unwrap_err().to_string();
    assert!(refusal.contains("no key"), "{refusal}");
    main.git(&["config", "filter.f.clean", &format!("{lingers} cat")]);
    assert!(run.checkpoint().created);

    assert!(!main.top.with_file_name("waited").exists());
}
