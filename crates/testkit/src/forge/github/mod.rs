//! A stand-in for a GitHub Enterprise Server on loopback, with its API and git over HTTP.
//!
//! Each request to the API and each reply is validated against GitHub's published description.
//! `routes.rs` lists the operations that it has.

mod activity;
mod api;
mod checks;
mod data;
mod description;
mod events;
mod fault;
mod git;
mod issues;
mod labels;
mod pulls;
mod repos;
mod reviews;
mod routes;
mod schema;
mod server;
mod wire;

use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use serde_json::{Value, json};

pub use self::api::ApiRequest;
use self::api::PlannedFault;
pub use self::fault::{Fault, HeldReply};
use self::server::Server;
use self::wire::Request;
use super::{ReviewVerdict, TestForge};

/// Dropping it fails the test if a request or a reply has violated the description.
pub struct GitHub {
    server: Arc<Server>,
    addresses: [SocketAddr; 2],
    _folder: tempfile::TempDir,
}

impl GitHub {
    pub fn start() -> Self {
        description::load();
        let folder = tempfile::tempdir().expect("a scratch folder can be made");
        let server = Arc::new(Server::default());
        let addresses = [server.listen(Server::serve_forge), server.listen(Server::serve_log)];
        let mut api = server.api();
        [api.data.url, api.data.logs_url] = addresses.map(|address| format!("http://{address}"));
        api.data.folder = folder.path().to_owned();
        drop(api);
        Self { server, addresses, _folder: folder }
    }

    /// Any user can then `POST /orgs/NAME/repos`, and is that repository's admin.
    pub fn add_organization(&self, name: &str) {
        self.server.api().data.organizations.push(name.to_owned());
    }

    /// The user's comments and reviews stay, with a null author.
    pub fn delete_user(&self, name: &str) {
        self.server.api().data.delete_user(name);
    }

    /// Adds a finished job of GitHub Actions. A later one with the same name is a new attempt.
    pub fn add_job(&self, repo: &str, commit: &str, name: &str, conclusion: &str, log: &str) {
        let token = self.add_user("github-actions[bot]");
        let run = json!({
            "name": name, "head_sha": commit, "status": "completed", "conclusion": conclusion,
        });
        let run = self.api(&token, "POST", &format!("/repos/{repo}/check-runs"), run);
        let id = serde_json::from_value(run["id"].clone()).expect("a check run has an id");
        self.server.api().data.logs.insert(id, log.to_owned());
    }

    /// The most items on a page, whatever a client asks for.
    pub fn set_page_size(&self, size: usize) {
        self.server.api().page_size = Some(size);
    }

    pub fn set_poll_interval(&self, seconds: u64) {
        self.server.api().poll_interval = Some(seconds);
    }

    /// Puts its clock ahead of this machine's, or behind.
    pub fn set_clock_skew(&self, seconds: i64) {
        self.server.api().data.clock_skew = jiff::SignedDuration::from_secs(seconds);
    }

    /// As on a plan without draft pull requests.
    pub fn refuse_drafts(&self) {
        self.server.api().data.refuses_drafts = true;
    }

    /// Applies `fault` to the next `times` requests with this method (`*` for any) whose path ends
    /// so (`""` for any). The test's own calls of [`TestForge::api`] meet no faults.
    pub fn fail(&self, method: &str, path_end: &str, times: usize, fault: Fault) {
        let (method, path_end) = (method.to_owned(), path_end.to_owned());
        self.server.api().faults.push(PlannedFault { method, path_end, times, fault });
    }

    /// Lets the next such request take effect, and holds its reply.
    pub fn hold(&self, method: &str, path_end: &str) -> HeldReply {
        let held = HeldReply::default();
        self.fail(method, path_end, 1, Fault::HoldReply(held.clone()));
        held
    }

    pub fn clear_faults(&self) {
        self.server.api().faults.clear();
    }

    /// Oldest first, without git's and the test's own.
    pub fn requests(&self) -> Vec<ApiRequest> {
        self.server.api().requests.clone()
    }
}

impl TestForge for GitHub {
    fn url(&self) -> String {
        self.server.api().data.url.clone()
    }

    fn kind(&self) -> &'static str {
        "github"
    }

    /// A name that ends in `[bot]` is an app's.
    fn add_user(&self, name: &str) -> String {
        let data = &mut self.server.api().data;
        let token = format!("ghp_{:036}", data.next_id());
        data.users.insert(token.clone(), name.to_owned());
        token
    }

    #[track_caller]
    fn api(&self, token: &str, method: &str, path: &str, body: Value) -> Value {
        let headers = [("authorization", format!("Bearer {token}")), ("user-agent", "test".into())];
        let request = Request {
            method: method.to_owned(),
            target: format!("{}{path}", description::API_ROOT),
            headers: headers.map(|(name, value)| (name.to_owned(), value)).into(),
            body: if body.is_null() { Vec::new() } else { body.to_string().into() },
        };
        let answered = self.server.api().answer(&request, None, None);
        match answered {
            Ok(reply) if reply.status < 300 => reply.body,
            Ok(reply) => panic!("GitHub answered {method} {path} with {reply:?}"),
            Err(violation) => panic!("{method} {path} violates GitHub's description: {violation}"),
        }
    }

    fn add_writer(&self, token: &str, repo: &str, user: &str) {
        self.api(token, "PUT", &format!("/repos/{repo}/collaborators/{user}"), Value::Null);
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
        let comment = |&(path, line, body)| json!({ "path": path, "line": line, "body": body });
        let mut review =
            json!({ "body": body, "comments": Value::from_iter(comments.iter().map(comment)) });
        match verdict {
            ReviewVerdict::Approve => review["event"] = "APPROVE".into(),
            ReviewVerdict::RequestChanges => review["event"] = "REQUEST_CHANGES".into(),
            ReviewVerdict::Comment => review["event"] = "COMMENT".into(),
            ReviewVerdict::Pending => {}
        }
        self.api(token, "POST", &format!("/repos/{repo}/pulls/{number}/reviews"), review)
    }

    fn finish_ci(&self, _: &str, repo: &str, branch: &str, name: &str, conclusion: &str) {
        let data = &mut self.server.api().data;
        let found = repo.split_once('/').and_then(|(owner, name)| data.find_repo(owner, name));
        data.add_ci_run(found.expect("the repository exists"), branch, name, conclusion);
    }

    fn merge(&self, token: &str, repo: &str, number: u64, method: &str) {
        let path = format!("/repos/{repo}/pulls/{number}/merge");
        self.api(token, "PUT", &path, json!({ "merge_method": method }));
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        self.server.is_closed.store(true, SeqCst);
        for address in self.addresses {
            // Wakes the thread that accepts, so that it ends.
            let _ = TcpStream::connect(address);
        }
        let violations = self.server.api().violations.join("\n");
        if !violations.is_empty() {
            eprintln!("{violations}");
            assert!(std::thread::panicking(), "GitHub's description was violated");
        }
    }
}
