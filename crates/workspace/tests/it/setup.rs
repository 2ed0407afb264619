//! What a run starts from: the checkout as it is, its submodules and its chosen ignored files.

use crate::support::{Folder, NOTHING};

#[test]
fn a_commit_as_is_holds_the_uncommitted_work_and_touches_nothing() {
    let main = Folder::repository();
    let clean = main.workspace().commit_working_files("As it is").unwrap();
    assert_eq!((clean.commit, clean.created), (main.head(), false));

    main.write("a.txt", "staged\n");
    main.git(&["add", "a.txt"]);
    main.write("a.txt", "edited\n");
    main.write("new.txt", "new\n");
    let outside_objects = || {
        let mut files = main.files();
        files.retain(|path, _| !path.starts_with(main.top.join(".git/objects")));
        files
    };
    let before = outside_objects();
    let commit = main.workspace().commit_working_files("As it is").unwrap().commit.0;
    assert_eq!(outside_objects(), before);
    assert_eq!([main.show(&commit, "a.txt"), main.show(&commit, "new.txt")], ["edited", "new"]);
    assert_eq!(main.git(&["rev-parse", &format!("{commit}^")]), main.head().0);
}

#[test]
fn furnishing_takes_nested_submodules_from_the_main_checkout() {
    let main = Folder::repository();
    let origin = main.with_submodule("lib");
    let lib = main.at("lib");
    let deep = lib.at("../deep").init(&[]).with_first_commit();
    lib.git(&["-c", "protocol.file.allow=always", "submodule", "add", "../my #1; café/deep"]);
    deep.remove("");
    lib.git(&["checkout", "--detach"]);
    lib.commit("Never pushed");
    main.commit("Move the submodule");
    origin.remove("");
    let config = main.read(".git/config");

    let run = main.worktree();
    assert!(main.workspace().needs_setup(&main.workspace().head().unwrap().unwrap()).unwrap());
    for _ in 0..2 {
        assert_eq!(run.workspace().set_up(&main.workspace()).unwrap(), NOTHING);
        assert_eq!(run.read("lib/deep/a.txt"), "one\n");
        assert_eq!((run.at("lib").head(), run.status()), (lib.head(), String::new()));
        // As if the checkout had been interrupted.
        run.at("lib").remove(&run.at("lib").git(&["rev-parse", "--git-path", "index"]));
    }
    assert_eq!(run.at("lib").git(&["remote", "get-url", "origin"]), origin.top.to_str().unwrap());
    assert_eq!(main.read(".git/config"), config);

    assert!(!run.workspace().is_set_up());
    run.workspace().mark_set_up().unwrap();
    assert!(run.workspace().is_set_up() && !main.workspace().is_set_up());
}

#[test]
fn furnishing_clones_what_the_main_checkout_lacks_and_warns_of_what_is_gone() {
    let main = Folder::repository();
    main.with_submodule("there");
    main.with_submodule("gone").remove("");
    main.git(&["submodule", "deinit", "--all"]);
    main.git(&["config", "--global", "protocol.file.allow", "always"]);
    let run = main.worktree();
    let warnings = run.workspace().set_up(&main.workspace()).unwrap();
    assert!(
        matches!(&warnings[..], [only] if only.contains("gone is not checked")),
        "{warnings:?}"
    );
    assert_eq!((run.read("there/a.txt"), run.status()), ("one\n".into(), String::new()));
}

#[test]
fn furnishing_copies_included_files_that_stay_out_of_commits() {
    let main = Folder::repository();
    main.write(".gitignore", "keys/\n!asked.env\n");
    main.commit("Ignore");
    let run = main.worktree();
    assert!(!main.workspace().needs_setup(&main.workspace().head().unwrap().unwrap()).unwrap());
    main.write(".gitignore", "keys/\n*.env\nbuild/\n");
    main.write(
        ".worktreeinclude",
        "\u{feff}*.env\r\n\r\n# keys\r\nkeys/\r\nnotes.txt\r\na.txt\r\n",
    );
    for path in ["my [1].env", "asked.env", "keys/deep/id", "build/out", "notes.txt", "a.txt"] {
        main.write(path, "secret\n");
    }
    run.write("keys/deep/id", "sec");

    let warnings = run.workspace().set_up(&main.workspace()).unwrap();
    assert!(matches!(&warnings[..], [only] if only.starts_with("asked.env")), "{warnings:?}");
    assert_eq!([run.read("my [1].env"), run.read("keys/deep/id")], ["secret\n"; 2]);
    assert!(["build", "notes.txt", "asked.env"].iter().all(|path| !run.top.join(path).exists()));
    assert_eq!(run.status(), "");

    run.remove(".gitignore");
    let commit = run.checkpoint().commit.0;
    assert_eq!(run.git(&["ls-tree", "-r", "--name-only", &commit]), "a.txt\nsrc/b.txt");
}
