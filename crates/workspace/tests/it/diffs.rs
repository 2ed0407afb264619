//! What changed between commits: files, commits and a bounded patch.

use baton_core::ids::CommitId;

use crate::support::{Folder, lines};

#[test]
fn a_delta_names_the_files_and_the_commits_oldest_first() {
    let main = Folder::repository();
    let from = main.head();
    main.git(&["mv", "a.txt", "new\nname.txt"]);
    let first = main.commit("Rename it\nproperly\n\nAnd a body.");
    main.remove("src");
    main.write("café.bin", b"\0\xff");
    let to = main.commit("");
    let workspace = main.workspace();

    let delta = workspace.delta(&from, &to, 10_000).unwrap();

    assert_eq!(lines(&delta.files), ["A café.bin", "R a.txt new\nname.txt", "D src/b.txt"]);
    let commits: Vec<_> = delta.commits.iter().map(|line| (&line.id, &*line.subject)).collect();
    assert_eq!(commits, [(&first, "Rename it properly"), (&to, "")]);
    assert!(!delta.cut && delta.patch.contains("b/café.bin differ"), "{}", delta.patch);
    for (commit, subject) in commits {
        assert_eq!(workspace.subject(commit).unwrap(), subject);
    }
    assert!(workspace.subject(&CommitId("--all".into())).is_err());
}

#[test]
fn a_patch_keeps_its_limit_and_no_file_crowds_out_another() {
    let main = Folder::repository();
    let from = main.head();
    main.write("1-long.txt", "é filler\n".repeat(20_000));
    main.write("2-one-line.js", "é".repeat(50_000));
    main.write("3-latin1.txt", b"caf\xe9\n".repeat(500));
    main.write("4-small.txt", "the point\n");
    let to = main.commit("Add");

    for limit in [0, 1, 50, 399, 400, 1000, 2000, 8000] {
        let delta = main.workspace().delta(&from, &to, limit).unwrap();

        assert!(delta.cut && delta.patch.len() <= limit && delta.files.len() == 4, "{limit}");
        if limit >= 2000 {
            assert!(delta.patch.ends_with("+the point\n"), "{}", delta.patch);
            assert_eq!(delta.patch.matches("is left out]\n").count(), 3);
        }
    }
    assert!(!main.workspace().delta(&from, &to, usize::MAX).unwrap().cut);
}

#[test]
fn the_working_diff_is_what_a_checkpoint_would_hold() {
    let (main, run) = Folder::run();
    run.write("a.txt", "edited\n");
    run.write("untracked.txt", "new\n");
    let (workspace, base) = (run.workspace(), main.head());
    let working = workspace.working_tree().unwrap();
    assert_eq!(run.status(), " M a.txt\n?? untracked.txt");

    let saved = run.checkpoint().commit.0;

    assert_eq!(working, run.git(&["rev-parse", &format!("{saved}:")]));
    let form = baton_workspace::DiffForm::Stat;
    let stat = workspace.read_diff(&base, &working, form, |stat| std::io::read_to_string(stat));
    assert!(stat.unwrap().contains("2 files changed"));
}
