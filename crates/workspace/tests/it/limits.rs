//! Work that is timed out or cancelled ends with a typed error, and loses nothing.

use std::fs::File;
use std::thread;
use std::time::{Duration, Instant};

use baton_core::failure::{Failure, FailureKind};
use baton_process::Limit;
use baton_workspace::{Result, Workspace};

use crate::support::{BRANCH, Folder, request};

/// Gives `*.txt` a filter, `clean` or `smudge`, that creates `../started` and then hangs.
fn add_slow_filter(folder: &Folder, filter: &str) {
    let script = "touch \"$HOME/started\"; sleep 600; cat";
    folder.git(&["config", "--global", &format!("filter.slow.{filter}"), script]);
    folder.write("../.config/git/attributes", "*.txt filter=slow\n");
}

/// Cancels `work` once the slow filter is running, and then removes the filter.
fn cancel_in_filter<T>(folder: &Folder, work: impl FnOnce(Workspace) -> Result<T>) -> Failure {
    let (limit, started) = (Limit::cancellable(), folder.at("../started").top);
    let result = thread::scope(|scope| {
        scope.spawn(|| {
            let start = Instant::now();
            while !started.exists() {
                assert!(start.elapsed() < Duration::from_secs(60), "the filter never started");
                thread::sleep(Duration::from_millis(5));
            }
            limit.cancel();
        });
        work(folder.workspace().with_limit(limit.clone()))
    });
    folder.remove("../.config/git/attributes");
    result.map(drop).unwrap_err().into()
}

#[test]
fn a_checkpoint_in_a_slow_filter_is_cancelled_and_can_be_made_later() {
    let (_main, run) = Folder::run();
    run.write("new.txt", "work\n");
    add_slow_filter(&run, "clean");
    let failure = cancel_in_filter(&run, |workspace| workspace.checkpoint(&request()));
    assert_eq!(failure.kind, FailureKind::Cancelled);
    let text = failure.to_string();
    for part in ["`git ", run.top.to_str().unwrap(), "clean or smudge filter"] {
        assert!(text.contains(part), "{text}");
    }
    assert_eq!(run.show(&run.checkpoint().commit.0, "new.txt"), "work");
}

#[test]
fn a_cancelled_submodule_checkout_is_no_warning_and_can_be_repeated() {
    let main = Folder::repository();
    main.with_submodule("lib");
    let run = main.worktree();
    let source = main.workspace();
    add_slow_filter(&run, "smudge");
    let failure = cancel_in_filter(&run, |workspace| workspace.set_up(&source));
    assert_eq!(failure.kind, FailureKind::Cancelled);
    assert_eq!(run.workspace().set_up(&source).unwrap(), [""; 0]);
    assert_eq!(run.read("lib/a.txt"), "one\n");
}

#[test]
fn a_limit_that_is_reached_already_gives_no_answer() {
    let (main, plain) = (Folder::repository(), Folder::plain());
    let expired = |folder: &Folder| folder.workspace().with_limit(Limit::timeout(Duration::ZERO));
    let lock = File::open(main.top.join(".git")).unwrap();
    lock.lock().unwrap();
    for result in [
        expired(&main).head().map(drop),
        expired(&main).is_tracked("a.txt".as_ref()).map(drop),
        expired(&main).add_worktree(&main.at("../run").top, BRANCH, &main.head()).map(drop),
        expired(&plain).snapshot(&[]).map(drop),
    ] {
        assert_eq!(Failure::from(result.unwrap_err()).kind, FailureKind::TimedOut);
    }
}
