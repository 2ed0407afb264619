//! Keeping track of a tree of processes where orphans go to `init`.
//!
//! A process belongs to it if it has the tree's variable, has been seen in it before, is a
//! member's child, or is in a process group that a member has led.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use rustix::process::{Pid, Signal, getpid, kill_process};

use super::ps::{self, Row};

/// A group's number can pass to a stranger once the group is empty, so an older list is not used.
const GROUPS_LAST: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(10);

#[derive(Debug)]
pub struct Family {
    /// The variable, as `NAME=value`.
    entry: String,
    identities: BTreeSet<String>,
    groups: BTreeSet<i32>,
}

fn number(pid: Pid) -> i32 {
    pid.as_raw_nonzero().get()
}

impl Family {
    pub fn new(entry: String) -> Self {
        Self { entry, identities: BTreeSet::new(), groups: BTreeSet::new() }
    }

    /// Adds what [`Self::save`] has written, in this process or another.
    pub fn load(mut self, file: &Path) -> Self {
        let age = fs::metadata(file).and_then(|it| it.modified()).map(|time| time.elapsed());
        let is_recent = matches!(age, Ok(Ok(age)) if age < GROUPS_LAST);
        for word in fs::read_to_string(file).unwrap_or_default().lines() {
            match word.parse::<i32>() {
                Ok(group) => self.groups.extend(is_recent.then_some(group)),
                Err(_) => self.identities.extend([word.to_owned()]),
            }
        }
        self
    }

    pub fn save(&self, file: &Path) -> io::Result<()> {
        let words = self.identities.iter().cloned().chain(self.groups.iter().map(i32::to_string));
        let draft = file.with_extension("new");
        fs::write(&draft, words.map(|word| word + "\n").collect::<String>())?;
        fs::rename(draft, file)
    }

    /// Looks at the process table, and returns the members that live, apart from this process.
    pub fn refresh(&mut self, is_root: impl Fn(&Row) -> bool) -> io::Result<Vec<Pid>> {
        let table = ps::with_environments()?;
        let members = self.take_members(table, is_root);
        let others = members.iter().filter(|row| !row.has_exited && row.pid != getpid());
        Ok(others.map(|row| row.pid).collect())
    }

    fn take_members(&mut self, table: Vec<Row>, is_root: impl Fn(&Row) -> bool) -> Vec<Row> {
        let (mut members, mut others): (Vec<_>, Vec<_>) = table.into_iter().partition(|row| {
            is_root(row)
                || row.has_variable(&self.entry)
                || self.identities.contains(&row.identity())
        });
        // A group's leader was a member, so another process with its pid has a new group.
        self.groups.retain(|&group| others.iter().all(|row| number(row.pid) != group));
        loop {
            let pids: BTreeSet<_> = members.iter().map(|row| number(row.pid)).collect();
            let is_near = |row: &mut Row| {
                let is_ours = |group| pids.contains(&group) || self.groups.contains(&group);
                row.parent.is_some_and(|parent| pids.contains(&number(parent)))
                    || row.group.map(number).is_some_and(is_ours)
            };
            let before = members.len();
            members.extend(others.extract_if(.., is_near));
            if members.len() == before {
                let groups = members.iter().filter_map(|row| row.group.map(number));
                self.groups =
                    groups.filter(|it| pids.contains(it) || self.groups.contains(it)).collect();
                self.identities = members.iter().map(Row::identity).collect();
                return members;
            }
        }
    }

    /// Sends each member SIGTERM, and SIGKILL after `grace`, until none is left that takes a signal.
    pub fn end(&mut self, grace: Duration, is_root: impl Fn(&Row) -> bool) -> io::Result<()> {
        let (deadline, mut asked) = (Instant::now() + grace, BTreeSet::new());
        loop {
            let is_overdue = Instant::now() >= deadline;
            let members = self.refresh(&is_root)?;
            let mut is_waiting = false;
            for pid in members {
                let sent = match is_overdue {
                    true => kill_process(pid, Signal::KILL),
                    false if asked.insert(number(pid)) => kill_process(pid, Signal::TERM),
                    false => Ok(()),
                };
                // One that has just gone may have started another first.
                is_waiting |= sent != Err(rustix::io::Errno::PERM);
            }
            if !is_waiting {
                return Ok(());
            }
            thread::sleep(POLL);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    use super::*;

    fn is_alive(pid: &str) -> bool {
        let table = ps::with_names().unwrap();
        table.iter().any(|row| number(row.pid).to_string() == pid && !row.has_exited)
    }

    #[test]
    fn orphans_without_the_variable_are_ended_by_another_process_and_a_stranger_is_not() {
        // The first is an orphan in the group from the start; the second leaves the group.
        let script = "trap '' TERM; (sleep 300 & echo $!); setsid sleep 300 & echo $!; read line";
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut shell = shell.spawn().unwrap();
        let lines = BufReader::new(shell.stdout.take().unwrap()).lines();
        let orphans: Vec<_> = lines.take(2).map(Result::unwrap).collect();
        let mut stranger = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let folder = tempfile::tempdir().unwrap();
        let (file, family) = (folder.path().join("list"), || Family::new("NOBODY_HAS=this".into()));

        let mut first = family();
        first.refresh(|row| row.pid == Pid::from_child(&shell)).unwrap();
        first.save(&file).unwrap();
        shell.wait().unwrap();
        assert!(orphans.iter().all(|pid| is_alive(pid)));
        family().load(&file).end(Duration::from_millis(20), |_| false).unwrap();

        assert!(!orphans.iter().any(|pid| is_alive(pid)));
        assert!(stranger.wait().unwrap().success());
    }

    #[test]
    fn a_process_that_has_got_a_members_pid_is_left_alone_with_its_group() {
        let mut stranger = Command::new("cat");
        let mut stranger = stranger.process_group(0).stdin(Stdio::piped()).spawn().unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, format!("{0}/Thu-Jan-1-00:00:00-1970\n{0}\n", stranger.id())).unwrap();

        let mut family = Family::new("NOBODY_HAS=this".into()).load(file.path());
        family.end(Duration::ZERO, |_| false).unwrap();

        assert!(stranger.wait().unwrap().success());
    }
}
