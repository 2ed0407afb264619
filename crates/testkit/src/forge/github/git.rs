//! The stand-in's bare repositories.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::wire::{self, Request};
use crate::{Cmd, tools};

#[derive(Clone)]
pub(super) struct BareRepo(PathBuf);

impl BareRepo {
    pub fn create(path: PathBuf, fork_of: Option<&Self>) -> Self {
        let git = Cmd::new(git(Path::new("/")));
        match fork_of {
            Some(parent) => git.args(["clone", "--bare"]).arg(&parent.0).arg(&path).ok(),
            None => git.args(["init", "--bare", "--initial-branch=main"]).arg(&path).ok(),
        };
        Self(path)
    }

    pub fn branch(&self, name: &str) -> Option<String> {
        self.run(&["rev-parse", "--verify", &format!("refs/heads/{name}")])
    }

    /// Each one's commit, by its full name.
    pub fn branches(&self) -> BTreeMap<String, String> {
        let listed = self.run(&["show-ref", "--heads"]).unwrap_or_default();
        let pairs = listed.lines().filter_map(|line| line.split_once(' '));
        pairs.map(|(commit, name)| (name.to_owned(), commit.to_owned())).collect()
    }

    pub fn contains(&self, branch: &str, commit: &str) -> bool {
        self.run(&["merge-base", "--is-ancestor", commit, branch]).is_some()
    }

    /// Copies a branch of `source` to a pull request's ref, and returns its commit.
    pub fn fetch_head(&self, source: &Self, branch: &str, number: usize) -> Option<String> {
        let head = format!("refs/pull/{number}/head");
        self.run(&["fetch", source.0.to_str()?, &format!("+refs/heads/{branch}:{head}")])?;
        self.run(&["rev-parse", &head])
    }

    /// Makes the commit that would merge `head`, and moves no branch. `None` is a conflict.
    pub fn merge(&self, base: &str, head: &str, is_squash: bool) -> Option<String> {
        // `merge-tree --write-tree` would need no checkout, but the oldest git lacks it.
        let checkout = tempfile::tempdir().expect("a scratch folder can be made");
        let in_checkout = |args: &[&str]| {
            let git = Cmd::new(git(checkout.path())).env("GIT_DIR", &self.0);
            let git = git.env("GIT_INDEX_FILE", checkout.path().join(".git-index"));
            let ran = git.env("GIT_WORK_TREE", checkout.path()).args(args).run();
            (ran.code == 0).then(|| ran.stdout.trim().to_owned())
        };
        let ancestor = self.run(&["merge-base", base, head])?;
        in_checkout(&["read-tree", "--reset", "-u", base])?;
        in_checkout(&["merge-recursive", &ancestor, "--", base, head])?;
        let tree = in_checkout(&["write-tree"])?;
        let parents: &[&str] = if is_squash { &["-p", base] } else { &["-p", base, "-p", head] };
        self.run(&[&["commit-tree", "-m", "Merge a pull request", &tree], parents].concat())
    }

    pub fn set_branch(&self, name: &str, commit: &str) {
        self.run(&["update-ref", &format!("refs/heads/{name}"), commit]).expect("the ref is free");
    }

    /// A file's diff, from its first hunk on.
    pub fn hunks(&self, base: &str, head: &str, path: &str) -> Option<String> {
        let diff = self.run(&["diff", &format!("{base}...{head}"), "--", path])?;
        Some(diff[diff.find("@@")?..].to_owned())
    }

    /// What `git http-backend` answers. `service` is the path below the repository's.
    pub fn http_backend(&self, request: &Request, service: &str) -> io::Result<Vec<u8>> {
        let mut backend = git(&self.0);
        backend.arg("http-backend").env("GIT_PROJECT_ROOT", &self.0).env("PATH_INFO", service);
        backend.env("GIT_HTTP_EXPORT_ALL", "1").env("REMOTE_USER", "user");
        backend.env("REQUEST_METHOD", &request.method).env("QUERY_STRING", request.raw_query());
        backend.env("CONTENT_LENGTH", request.body.len().to_string());
        for (variable, header) in [
            ("CONTENT_TYPE", "content-type"),
            ("HTTP_CONTENT_ENCODING", "content-encoding"),
            ("GIT_PROTOCOL", "git-protocol"),
        ] {
            backend.env(variable, request.header(header).unwrap_or_default());
        }
        let mut child = backend.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut input = child.stdin.take().expect("it is piped");
        std::thread::scope(|scope| {
            scope.spawn(move || input.write_all(&request.body));
            Ok(child.wait_with_output()?.stdout)
        })
    }

    fn run(&self, args: &[&str]) -> Option<String> {
        let ran = Cmd::new(git(&self.0)).args(args).run();
        (ran.code == 0).then(|| ran.stdout.trim_end().to_owned())
    }
}

/// Sends the output of a CGI program as a reply.
pub(super) fn send_cgi(stream: &TcpStream, output: &[u8]) -> io::Result<()> {
    let end = output.windows(4).position(|bytes| bytes == b"\r\n\r\n");
    let end = end.ok_or(io::ErrorKind::InvalidData)?;
    let head = String::from_utf8_lossy(&output[..end + 2]);
    let status =
        head.lines().find_map(|line| line.strip_prefix("Status: ")?.get(..3)?.parse().ok());
    wire::send(stream, status.unwrap_or(200), &head, &output[end + 4..])
}

fn git(folder: &Path) -> Command {
    let mut git = Command::new(tools::system("git"));
    git.env_clear().env("PATH", tools::SYSTEM_FOLDERS.join(":")).env("GIT_CONFIG_NOSYSTEM", "1");
    git.args(["-c", "user.name=GitHub", "-c", "user.email=noreply@example.com"]);
    git.current_dir(folder);
    git
}
