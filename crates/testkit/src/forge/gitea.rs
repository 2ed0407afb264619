//! A real Gitea server on loopback, for one test.

use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicU16, Ordering::SeqCst};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use super::{ReviewVerdict, TestForge};
use crate::{Cmd, DEADLINE, tools, wait_until};

/// Below the ports that the kernel hands out, so none is taken before its server listens.
static NEXT_PORT: AtomicU16 = AtomicU16::new(13000);

/// Dropping it ends the server and removes its data.
pub struct Gitea {
    folder: tempfile::TempDir,
    address: SocketAddr,
    server: Child,
}

impl Gitea {
    /// The most items on a page of a list. It is small, so that tests meet paging.
    pub const PAGE_SIZE: usize = 3;

    pub fn start() -> Self {
        let folder = tempfile::tempdir().expect("a scratch folder can be made");
        // All of 127/8 is loopback, so each test process has an address to itself.
        let ip = Ipv4Addr::from_bits(0x7f40_0000 + std::process::id());
        let address = SocketAddr::from((ip, NEXT_PORT.fetch_add(1, SeqCst)));
        fs::write(folder.path().join("app.ini"), settings(folder.path(), address))
            .expect("the folder is writable");
        Cmd::new(command(folder.path())).arg("migrate").ok();
        let log_path = folder.path().join("output");
        let log = File::create(&log_path).expect("the folder is writable");
        let mut web = command(folder.path());
        web.arg("web").stdout(log.try_clone().expect("the log is open")).stderr(log);
        let server = web.process_group(0).spawn().expect("gitea starts");
        let mut gitea = Self { folder, address, server };
        wait_until("Gitea to accept connections", || {
            let said = fs::read_to_string(&log_path).unwrap_or_default();
            assert!(matches!(gitea.server.try_wait(), Ok(None)), "Gitea ended:\n{said}");
            TcpStream::connect(address).is_ok()
        });
        gitea
    }

    /// Adds an account of the type `bot`, and returns its token.
    pub fn add_bot(&self, name: &str) -> String {
        let token = self.create_account(name, &["--user-type", "bot"]);
        self.user_command("must-change-password").args(["--unset", name]).ok();
        token
    }

    /// Another token of a user's, with scopes such as `read:user,write:issue`.
    pub fn add_token(&self, user: &str, scopes: &str) -> String {
        let generate = self.user_command("generate-access-token");
        last_word(generate.args(["--username", user, "--token-name", scopes, "--scopes", scopes]))
    }

    /// Replies as `user` to a comment on a line, as the API gave it. Only the web form can do that.
    pub fn reply(&self, user: &str, comment: &Value, body: &str) {
        let url = comment["pull_request_url"].as_str().expect("it is a comment on a line");
        let path = format!("{}/files/reviews", url.trim_start_matches(&self.url()));
        let signed_in = ("x-webauth-user", user);
        let (_, page) = self.send("GET", "/", &[signed_in], &Value::Null);
        let csrf = page.split("csrfToken: '").nth(1).and_then(|rest| rest.split('\'').next());
        let headers = [signed_in, ("x-csrf-token", csrf.expect("each page has the token"))];
        let form = json!({
            "Origin": "timeline", "Side": "proposed", "SingleReview": true, "Content": body,
            "TreePath": comment["path"], "Line": comment["position"],
            "Reply": comment["pull_request_review_id"],
        });
        let (status, page) = self.send("POST", &format!("{path}/comments"), &headers, &form);
        assert_eq!(status, 200, "{page}");
    }

    /// Sends JSON to any path of the server, and returns the status and the body, whatever they are.
    pub fn send(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &Value,
    ) -> (u16, String) {
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        let agent = config.timeout_global(Some(DEADLINE)).build().new_agent();
        let mut request = ureq::http::Request::builder().method(method).uri(self.url() + path);
        for (name, value) in [("content-type", "application/json")].iter().chain(headers) {
            request = request.header(*name, *value);
        }
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let mut reply =
            agent.run(request.body(body).expect("the request is valid")).expect("Gitea answers");
        (reply.status().as_u16(), reply.body_mut().read_to_string().expect("the reply is text"))
    }

    fn call(&self, token: &str, method: &str, path: &str, body: &Value) -> (u16, String) {
        let authorization = format!("token {token}");
        self.send(method, &format!("/api/v1{path}"), &[("authorization", &authorization)], body)
    }

    fn create_account(&self, name: &str, options: &[&str]) -> String {
        let email = format!("{name}@example.com");
        let create = self.user_command("create").args(["--username", name, "--email", &email]);
        last_word(create.arg("--access-token").args(options))
    }

    fn user_command(&self, verb: &str) -> Cmd {
        Cmd::new(command(self.folder.path())).args(["admin", "user", verb])
    }
}

impl TestForge for Gitea {
    fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    fn kind(&self) -> &'static str {
        "gitea"
    }

    fn add_user(&self, name: &str) -> String {
        self.create_account(name, &["--random-password", "--must-change-password=false"])
    }

    #[track_caller]
    fn api(&self, token: &str, method: &str, path: &str, body: Value) -> Value {
        let (status, reply) = self.call(token, method, path, &body);
        assert!(status < 300, "Gitea answered {method} {path} with {status}: {reply}");
        serde_json::from_str(&reply).unwrap_or_default()
    }

    fn add_writer(&self, token: &str, repo: &str, user: &str) {
        let path = format!("/repos/{repo}/collaborators/{user}");
        self.api(token, "PUT", &path, json!({ "permission": "write" }));
    }

    fn review(
        &self,
        token: &str,
        repo: &str,
        number: u64,
        verdict: ReviewVerdict,
        body: &str,
        comments: &[(&str, u64, &str)],
    ) -> Value {
        let event = match verdict {
            ReviewVerdict::Approve => "APPROVED",
            ReviewVerdict::RequestChanges => "REQUEST_CHANGES",
            ReviewVerdict::Comment => "COMMENT",
            ReviewVerdict::Pending => "PENDING",
        };
        let comments: Vec<Value> = comments
            .iter()
            .map(|(path, line, body)| json!({ "path": path, "new_position": line, "body": body }))
            .collect();
        let review = json!({ "event": event, "body": body, "comments": comments });
        self.api(token, "POST", &format!("/repos/{repo}/pulls/{number}/reviews"), review)
    }

    fn finish_ci(&self, token: &str, repo: &str, branch: &str, name: &str, conclusion: &str) {
        let tip = self.api(token, "GET", &format!("/repos/{repo}/branches/{branch}"), Value::Null);
        let commit = tip["commit"]["id"].as_str().expect("a branch has a commit");
        let status = json!({ "state": conclusion, "context": format!("{name} / test (push)") });
        self.api(token, "POST", &format!("/repos/{repo}/statuses/{commit}"), status);
    }

    fn merge(&self, token: &str, repo: &str, number: u64, method: &str) {
        let path = format!("/repos/{repo}/pulls/{number}/merge");
        wait_until("Gitea to finish its check for conflicts", || {
            let (status, reply) = self.call(token, "POST", &path, &json!({ "Do": method }));
            assert!(status == 200 || reply.contains("try again later"), "{status}: {reply}");
            status == 200
        });
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        if matches!(self.server.try_wait(), Ok(None)) {
            // The group has the server's git processes too.
            let _ = kill_process_group(Pid::from_child(&self.server), Signal::KILL);
            let _ = self.server.wait();
        }
    }
}

fn last_word(command: Cmd) -> String {
    command.ok().stdout.split_whitespace().last().expect("it prints a token").to_owned()
}

fn command(folder: &Path) -> Command {
    let mut command = Command::new(tools::gitea());
    command.env_clear().env("HOME", folder).env("USER", "gitea").current_dir(folder);
    command.env("PATH", tools::SYSTEM_FOLDERS.join(":"));
    command.arg("--work-path").arg(folder).arg("--config").arg(folder.join("app.ini"));
    command
}

fn settings(folder: &Path, address: SocketAddr) -> String {
    format!(
        "WORK_PATH = {}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = {}
HTTP_PORT = {}
ROOT_URL = http://{address}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[service]
ENABLE_REVERSE_PROXY_AUTHENTICATION = true
[api]
MAX_RESPONSE_ITEMS = {}
[cron.update_checker]
ENABLED = false
",
        folder.display(),
        address.ip(),
        address.port(),
        Gitea::PAGE_SIZE,
    )
}
