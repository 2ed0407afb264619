//! The end of a scene: what a failure needs to be understood, then no process left.

use std::fs;
use std::time::Duration;

use rustix::process::Signal;

use super::Scene;
use crate::tools;
use crate::wait::poll;

impl Drop for Scene {
    fn drop(&mut self) {
        if std::thread::panicking() && !crate::interrupt::is_requested() {
            self.report();
        }
        // The private tmux server is among them. Repeated, since one may fork as it is listed.
        poll(Duration::from_secs(10), || {
            let left = self.processes();
            left.iter().for_each(|process| process.signal(Signal::KILL));
            left.is_empty().then_some(())
        });
        if !std::thread::panicking()
            && self.env.get("BATON_PLATFORM").is_some_and(|it| it == "portable")
        {
            self.assert_keepers_were_portable();
        }
    }
}

impl Scene {
    /// A keeper says so in its log before it writes its pid into the lock.
    fn assert_keepers_were_portable(&self) {
        for run in fs::read_dir(self.state().join("runs")).into_iter().flatten().flatten() {
            let read = |name| {
                String::from_utf8_lossy(&fs::read(run.path().join(name)).unwrap_or_default())
                    .into_owned()
            };
            let said_so = read("keeper.log").contains("the keeper uses the portable platform");
            assert!(said_so || read("keeper.lock").is_empty(), "{run:?} had a keeper of Linux's");
        }
    }
}

/// Nothing here may panic: a second panic would abort before the processes are ended.
impl Scene {
    fn report(&self) {
        for run in fs::read_dir(self.state().join("runs")).into_iter().flatten().flatten() {
            let path = run.path().join("keeper.log");
            if let Ok(log) = fs::read(&path) {
                section(&path.to_string_lossy(), &String::from_utf8_lossy(&log));
            }
        }
        for pane in self.ask_tmux(&["list-panes", "-a", "-F", "#{pane_id}"]).lines() {
            section(&format!("pane {pane}"), &self.ask_tmux(&["capture-pane", "-pJ", "-t", pane]));
        }
        for process in self.processes() {
            eprintln!(
                "process {} of {}: {:.200}",
                process.pid,
                process.ppid,
                process.command_line()
            );
        }
        let turns = self.model.requests();
        if let Some(last) = turns.last() {
            let text = last.text();
            let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(3000))..];
            let (number, unused) = (turns.len(), self.model.unused());
            section(
                &format!("the end of the last turn, number {number} ({unused} replies unused)"),
                tail,
            );
        }
    }

    fn ask_tmux(&self, args: &[&str]) -> String {
        if tools::is_quick_test() {
            return String::new();
        }
        let output = self.tmux(args).into_std().output();
        output
            .map(|output| String::from_utf8_lossy(&output.stdout).into_owned())
            .unwrap_or_default()
    }
}

fn section(title: &str, body: &str) {
    eprintln!("===== {title}\n{}", body.trim_end());
}
