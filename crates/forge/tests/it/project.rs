//! The repository `ann/shop` on a test forge, with a clone of it and a client.

use std::process::Command;

use baton_core::forge::{IssueNumber, RepoName};
use baton_core::ids::CommitId;
use baton_core::launch::Environment;
use baton_forge::{Forge, NewPullRequest, PullRequest, RemoteAddress, User};
use baton_testkit::{TestForge, Value, json, tools, wait_for};

pub const SHOP: &str = "ann/shop";

/// Makes two tests of each scenario, one for each forge.
macro_rules! on_both {
    ($($scenario:ident),* $(,)?) => {$(
        mod $scenario {
            use baton_testkit::{GitHub, Gitea};

            #[test]
            fn gitea() {
                super::$scenario(&super::Project::new(&Gitea::start()));
            }

            #[test]
            fn github() {
                let server = GitHub::start();
                server.set_page_size(Gitea::PAGE_SIZE);
                super::$scenario(&super::Project::new(&server));
            }
        }
    )*};
}
pub(crate) use on_both;

pub struct Project<'a> {
    pub server: &'a dyn TestForge,
    /// The owner's token.
    pub ann: String,
    pub repo: RepoName,
    /// Signed in as the owner.
    pub forge: Box<dyn Forge>,
    clone: tempfile::TempDir,
}

impl<'a> Project<'a> {
    /// `main` has `list.txt`, with three lines.
    pub fn new(server: &'a dyn TestForge) -> Self {
        let ann = server.add_user("ann");
        server.create_repo(&ann, "shop");
        let (forge, clone) = (connect(server, &ann), tempfile::tempdir().unwrap());
        let project = Self { server, ann, repo: repo(SHOP), forge, clone };
        project.git(&["init", "--initial-branch=main"]);
        project.commit("one\ntwo\nthree\n");
        project.push(&project.ann, SHOP, "main");
        project
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new(tools::system("git"));
        git.env_clear().env("PATH", "/usr/bin:/bin").env("GIT_CONFIG_NOSYSTEM", "1");
        git.args(["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]);
        let output = git.args(args).current_dir(&self.clone).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub fn commit(&self, list: &str) -> CommitId {
        std::fs::write(self.clone.path().join("list.txt"), list).unwrap();
        self.git(&["add", "."]);
        self.git(&["commit", "-m", "Change the list"]);
        self.head()
    }

    pub fn head(&self) -> CommitId {
        CommitId(self.git(&["rev-parse", "HEAD"]))
    }

    pub fn push(&self, token: &str, repo: &str, branch: &str) {
        self.git(&[
            "push",
            &self.server.clone_url(token, repo),
            &format!("HEAD:refs/heads/{branch}"),
        ]);
    }

    /// Its branch changes the second line.
    pub fn open_pull_request(&self, branch: &str) -> PullRequest {
        self.commit(&format!("one\n{branch}\nthree\n"));
        self.push(&self.ann, SHOP, branch);
        self.forge.create_pull_request(&self.repo, &new_pull_request(&self.repo, branch)).unwrap()
    }

    #[track_caller]
    pub fn wait_for_pull_request(
        &self,
        number: IssueNumber,
        holds: impl Fn(&PullRequest) -> bool,
    ) -> PullRequest {
        wait_for("the pull request to change", || {
            Some(self.forge.pull_request(&self.repo, number).unwrap()).filter(&holds)
        })
    }

    /// Calls a route below the repository's.
    #[track_caller]
    pub fn api(&self, token: &str, method: &str, path: &str, body: Value) -> Value {
        self.server.api(token, method, &format!("/repos/{SHOP}{path}"), body)
    }

    pub fn open_issue(&self) -> IssueNumber {
        let issue = self.api(&self.ann, "POST", "/issues", json!({ "title": "It is broken" }));
        IssueNumber(issue["number"].as_u64().unwrap())
    }

    pub fn comment(&self, token: &str, number: IssueNumber, body: &str) {
        self.api(token, "POST", &format!("/issues/{number}/comments"), json!({ "body": body }));
    }

    pub fn comment_bodies(&self, number: IssueNumber) -> Vec<String> {
        let comments = self.forge.comments(&self.repo, number).unwrap();
        comments.into_iter().map(|comment| comment.body).collect()
    }
}

pub fn new_pull_request<'a>(head_repo: &'a RepoName, branch: &'a str) -> NewPullRequest<'a> {
    NewPullRequest {
        base: "main",
        head_repo,
        branch,
        title: "Fix it",
        body: "Why",
        is_draft: false,
    }
}

pub fn connect(server: &dyn TestForge, token: &str) -> Box<dyn Forge> {
    let env = environment(&[("GITEA_TOKEN", token), ("GH_ENTERPRISE_TOKEN", token)]);
    let kind = serde_json::from_value(server.kind().into()).unwrap();
    baton_forge::connect(&address(&server.url()), Some(kind), &env).unwrap()
}

pub fn address(forge_url: &str) -> RemoteAddress {
    RemoteAddress::parse(&format!("{forge_url}/{SHOP}.git")).unwrap()
}

pub fn environment(variables: &[(&str, &str)]) -> Environment {
    Environment(variables.iter().map(|(name, value)| (name.into(), value.into())).collect())
}

pub fn repo(full_name: &str) -> RepoName {
    let (owner, name) = full_name.split_once('/').unwrap();
    RepoName { owner: owner.to_owned(), name: name.to_owned() }
}

pub fn person(login: &str) -> User {
    User { login: login.to_owned(), is_bot: false }
}

/// Those of `logins` who can write, as far as this client is told.
pub fn writers<'a>(forge: &dyn Forge, repo: &RepoName, logins: &[&'a str]) -> Vec<&'a str> {
    logins.iter().copied().filter(|login| forge.can_write(repo, &person(login)).unwrap()).collect()
}
