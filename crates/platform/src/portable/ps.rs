//! The process table, as `ps` prints it.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use rustix::process::Pid;

/// Not looked for on a `PATH`, where an agent could put its own.
const PROGRAM: &str = "/bin/ps";
/// The words of a start time, such as `Thu Jan  1 09:30:00 2026`.
const START_WORDS: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub pid: Pid,
    pub parent: Option<Pid>,
    pub group: Option<Pid>,
    pub has_exited: bool,
    started: String,
    /// The last column.
    pub text: String,
}

impl Row {
    fn parse(line: &str) -> Option<Self> {
        let mut rest = line;
        let mut word = || {
            let (word, after) = rest.trim_start().split_once(' ')?;
            rest = after;
            Some(word)
        };
        let mut pid = || word()?.parse().ok().map(Pid::from_raw);
        let (pid, parent, group) = (pid()??, pid()?, pid()?);
        let has_exited = word()?.starts_with('Z');
        let started = (0..START_WORDS).map(|_| word()).collect::<Option<Vec<_>>>()?.join("-");
        Some(Self { pid, parent, group, has_exited, started, text: rest.trim().to_owned() })
    }

    /// One word that a later process with the same pid does not share.
    pub fn identity(&self) -> String {
        format!("{}/{}", self.pid.as_raw_nonzero(), self.started)
    }

    /// Whether a row of [`with_environments`] has `entry`, which is `NAME=value`.
    pub fn has_variable(&self, entry: &str) -> bool {
        self.text.split(' ').any(|word| word == entry)
    }
}

/// Every process, with its command line and then as much of its environment as the system shows.
pub fn with_environments() -> io::Result<Vec<Row>> {
    list("axeww", "command=")
}

/// Every process, with its program's name.
pub fn with_names() -> io::Result<Vec<Row>> {
    list("axww", "ucomm=")
}

/// `options` has no dash, because `-e` means "every process" and macOS's `-E` is its own.
fn list(options: &str, last_column: &str) -> io::Result<Vec<Row>> {
    let columns = ["pid=", "ppid=", "pgid=", "stat=", "lstart=", last_column];
    let mut command = Command::new(PROGRAM);
    command.arg(options).args(columns.into_iter().flat_map(|column| ["-o", column]));
    command.env_clear().env("LC_ALL", "C").env("TZ", "UTC0").current_dir("/");
    // In a group of its own, a Ctrl-C or Ctrl-Z does not reach it.
    command.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let failed = |cause: String| io::Error::other(format!("could not run {PROGRAM}: {cause}"));
    let child = command.spawn().map_err(|error| failed(error.to_string()))?;
    let own = Pid::from_child(&child);
    let output = child.wait_with_output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let rows: Vec<_> = text.lines().filter_map(Row::parse).filter(|row| row.pid != own).collect();
    let is_whole = output.status.success() && !rows.is_empty();
    if is_whole { Ok(rows) } else { Err(failed(output.status.to_string())) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_is_read_whatever_its_padding() {
        let row =
            Row::parse("  412     1   412 Ss+  Thu Jan  1 09:30:00 2026     sh -c a  A=1 B=12");
        let row = row.unwrap();
        assert_eq!(row.identity(), "412/Thu-Jan-1-09:30:00-2026");
        assert_eq!((row.parent, row.has_exited), (Pid::from_raw(1), false));
        assert!(row.has_variable("A=1") && !row.has_variable("B=1"));

        let dead = Row::parse("7 0 0 Z Thu Jan 15 09:30:00 2026 <defunct>").unwrap();
        assert_eq!((dead.parent, dead.has_exited), (None, true));
        assert_eq!(Row::parse("0 0 0 Rs Thu Jan 15 09:30:00 2026 kernel_task"), None);
    }
}
