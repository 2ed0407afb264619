//! Pushing and fetching, against repositories in the scratch folder.

use std::io::{Read, Write};
use std::net::TcpListener;

use crate::support::{BRANCH, Folder};

#[test]
fn lfs_files_travel_from_a_checkpoint_in_a_shallow_clone_to_a_worktree_of_another() {
    let first = Folder::repository().with_lfs();
    let url = format!("file://{}", first.at("../hub.git").top.display());
    first.git(&["clone", "--bare", ".", "../hub.git"]);
    let [ours, theirs] = ["../ours", "../theirs"].map(|path| {
        first.git(&["clone", "--depth=1", &url, path]);
        first.at(path)
    });
    ours.hook("pre-push", "exit 1");
    let run = ours.worktree();
    run.write("model.bin", "weights\n");
    let commit = run.checkpoint().commit;
    assert!(run.show(&commit.0, "model.bin").starts_with("version https://git-lfs"));
    assert_eq!(run.status(), "");

    let name = "refs/baton/tasks/1/work";
    for _ in 0..2 {
        run.workspace().push_commit("origin", &commit, name).unwrap();
        theirs.workspace().fetch_refs("origin", "+refs/baton/*:refs/baton/*").unwrap();
    }
    assert!(run.workspace().push_commit("origin", &ours.head(), name).is_err());
    run.workspace().push_commit(&url, &ours.head(), &format!("+{name}")).unwrap();

    first.at("../hub.git").remove("");
    let next = theirs.at("../next");
    theirs.workspace().add_worktree(&next.top, BRANCH, &commit).unwrap();
    assert_eq!((next.read("model.bin"), next.status()), ("weights\n".into(), String::new()));
}

#[test]
fn a_remote_that_wants_a_login_fails_without_a_prompt_or_the_password() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut client in server.incoming().flatten() {
            let _ = client.read(&mut [0; 4096]);
            let _ = client.write_all(
                b"HTTP/1.1 401 No\r\nWWW-Authenticate: Basic realm=\"x\"\r\n\
                  Content-Length: 0\r\nConnection: close\r\n\r\n",
            );
        }
    });
    let main = Folder::repository();
    main.hook("ask", "touch \"$HOME/asked\"");
    main.git(&["config", "core.askPass", ".git/hooks/ask"]);
    for login in ["me:hunter2", "hunter2"] {
        let url = format!("http://{login}@{address}/r.git");
        let pushed = main.workspace().push_commit(&url, &main.head(), "refs/baton/x");
        for result in [pushed, main.workspace().fetch_refs(&url, "refs/baton/x:refs/baton/x")] {
            let error = result.unwrap_err().to_string();
            assert!(error.contains("127.0.0.1") && !error.contains("hunter2"), "{error}");
        }
    }
    assert!(!main.at("../asked").top.exists());
}
