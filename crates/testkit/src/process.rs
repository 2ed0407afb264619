//! The live processes of one scene, known by the scratch home in their environment.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::process::{Pid, Signal, kill_process};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Process {
    pub pid: u32,
    pub ppid: u32,
    pub argv: Vec<String>,
}

impl Process {
    /// The file name of `argv[0]`.
    pub fn name(&self) -> &str {
        self.argv.first().and_then(|program| program.rsplit('/').next()).unwrap_or_default()
    }

    pub fn command_line(&self) -> String {
        self.argv.join(" ")
    }

    /// Does nothing to a process that has ended.
    pub fn signal(&self, signal: Signal) {
        send(self.pid, signal);
    }
}

pub(crate) fn send(pid: u32, signal: Signal) {
    if let Some(pid) = Pid::from_raw(pid.cast_signed()) {
        let _ = kill_process(pid, signal);
    }
}

pub(crate) fn with_home(home: &Path) -> Vec<Process> {
    let variable = [b"HOME=", home.as_os_str().as_bytes()].concat();
    let entries = fs::read_dir("/proc").expect("/proc can be listed");
    entries
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .filter_map(|pid| inspect(pid, &variable))
        .collect()
}

fn inspect(pid: u32, variable: &[u8]) -> Option<Process> {
    let read = |file: &str| fs::read(format!("/proc/{pid}/{file}")).ok();
    read("environ")?.split(|&byte| byte == 0).find(|entry| *entry == variable)?;
    let stat = String::from_utf8_lossy(&read("stat")?).into_owned();
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    fields.next().filter(|state| !matches!(*state, "Z" | "X"))?;
    let ppid = fields.next()?.parse().ok()?;
    let line = String::from_utf8_lossy(&read("cmdline")?).into_owned();
    Some(Process { pid, ppid, argv: line.split_terminator('\0').map(str::to_owned).collect() })
}
