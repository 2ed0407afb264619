//! Real children under a limit. Each says when it is ready, so no test depends on timing.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use baton_process::{Finished, Limit, Stopped, run};
use rustix::process::Signal;

fn sh(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]).stdin(Stdio::null()).stdout(Stdio::piped());
    command
}

/// Cancels `line` once it has printed a line, which is returned.
fn cancel_when_ready(line: &str) -> (Finished, String) {
    let limit = Limit::cancellable();
    let ran = run(sh(line), &limit, |child| {
        let mut first = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut first).unwrap();
        limit.cancel();
        first
    });
    ran.unwrap()
}

#[test]
fn a_child_that_ends_by_itself_gives_its_status_and_output() {
    for limit in [Limit::default(), Limit::cancellable(), Limit::timeout(Duration::MAX)] {
        let read = run(sh("echo done; exit 3"), &limit, |child| {
            std::io::read_to_string(child.stdout.as_mut().unwrap()).unwrap()
        });
        let (Finished { status, stopped }, output) = read.unwrap();
        assert_eq!((status.code(), stopped, &*output), (Some(3), None, "done\n"));
    }
}

#[test]
fn a_timeout_ends_a_child_whose_output_is_being_read() {
    let timeout = Duration::from_millis(50);
    let read = run(sh("exec sleep 600"), &Limit::timeout(timeout), |child| {
        child.stdout.as_mut().unwrap().read_to_end(&mut Vec::new())
    });
    let (Finished { status, stopped }, _) = read.unwrap();
    assert_eq!(stopped, Some(Stopped::TimedOut(timeout)));
    assert_eq!(status.signal(), Some(Signal::TERM.as_raw()));
}

#[test]
fn a_cancelled_child_counts_as_stopped_although_it_exits_with_zero() {
    let (Finished { status, stopped }, _) =
        cancel_when_ready("trap 'exit 0' TERM; sleep 600 & echo ready; wait");
    assert_eq!((status.code(), stopped), (Some(0), Some(Stopped::Cancelled)));
}

#[test]
fn a_child_that_ignores_sigterm_is_killed() {
    let (finished, _) = cancel_when_ready("trap '' TERM; echo ready; exec sleep 600");
    assert_eq!(finished.status.signal(), Some(Signal::KILL.as_raw()));
}

#[test]
fn a_grandchild_that_ignores_sigterm_ends_with_the_child() {
    let (_, pid) = cancel_when_ready(r#"sh -c 'trap "" TERM; echo $$; exec sleep 600' & wait"#);
    let stat = format!("/proc/{}/stat", pid.trim().parse::<u32>().unwrap());
    let start = Instant::now();
    while fs::read_to_string(&stat).is_ok_and(|stat| !stat.contains(") Z ")) {
        assert!(start.elapsed() < Duration::from_secs(60), "the grandchild still runs");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn a_narrowed_limit_keeps_the_earlier_deadline_and_the_cancel_flag() {
    let hour = Duration::from_secs(3600);
    let passed = Err(Stopped::TimedOut(Duration::ZERO));
    assert_eq!(Limit::timeout(Duration::ZERO).at_most(hour).check(), passed);
    assert_eq!(Limit::timeout(hour).at_most(Duration::ZERO).check(), passed);

    let outer = Limit::cancellable();
    let inner = outer.at_most(hour);
    assert_eq!(inner.check(), Ok(()));
    outer.cancel();
    assert_eq!(inner.check(), Err(Stopped::Cancelled));
}
