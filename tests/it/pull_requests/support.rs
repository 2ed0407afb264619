//! A project on a forge: ann owns it and runs Baton, bob can write to it, and eve can't.

use baton_testkit::{
    GitHub, Gitea, Reply, Scene, SceneBuilder, TestForge, Value, bash, json, loopkeep, text,
    wait_for,
};

use crate::landing::support::{git, person};
use crate::runs::support::Run;

pub const REPO: &str = "ann/shop";
/// Passes once the work is done, and until somebody adds `poison`.
pub const CHECK: &str = "test -e done.txt && ! test -e poison";

pub struct Team<F> {
    pub scene: Scene,
    pub forge: F,
    pub ann: String,
    pub bob: String,
}

pub fn on_gitea() -> Team<Gitea> {
    Team::new(Gitea::start(), Scene::builder())
}

pub fn on_github() -> Team<GitHub> {
    Team::new(GitHub::start(), Scene::builder())
}

/// What an agent does for one prompt: a shell line, then its title and its summary.
pub fn works(line: &str, title: &str, summary: &str) -> [Reply; 3] {
    [
        bash(line),
        loopkeep("emit_output", json!({ "title": title, "output": summary })),
        text("Done."),
    ]
}

impl<F: TestForge> Team<F> {
    pub fn new(forge: F, project: SceneBuilder) -> Self {
        let [ann, bob] = ["ann", "bob"].map(|name| forge.add_user(name));
        forge.create_repo(&ann, "shop");
        forge.add_writer(&ann, REPO, "bob");
        let project = project.file("list.txt", "one\ntwo\n");
        let scene = person(project.env(token_variable(&forge), &ann));
        let team = Self { scene, forge, ann, bob };
        team.configure("");
        team.git(&format!("remote add origin {}", team.forge.clone_url(&team.ann, REPO)));
        team.git("push -q -u origin main");
        team
    }

    /// `more` goes into `forge.follow`.
    pub fn configure(&self, more: &str) {
        let kind = self.forge.kind();
        self.scene.configure(&format!(
            "forge: {{ kind: {kind}, bots: [lint], follow: {{ interval: 1s, {more} }} }}"
        ));
    }

    #[track_caller]
    pub fn git(&self, words: &str) -> String {
        git(&self.scene, words)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.forge.api(&self.ann, "GET", &format!("/repos/{REPO}/{path}"), Value::Null)
    }

    #[track_caller]
    pub fn send(&self, token: &str, method: &str, path: &str, body: Value) -> Value {
        self.forge.api(token, method, &format!("/repos/{REPO}/{path}"), body)
    }

    pub fn comment(&self, token: &str, number: u64, body: &str) {
        self.send(token, "POST", &format!("issues/{number}/comments"), json!({ "body": body }));
    }

    pub fn pull_requests(&self) -> usize {
        self.get("pulls?state=all").as_array().unwrap().len()
    }

    pub fn body(&self, number: u64) -> String {
        self.get(&format!("pulls/{number}"))["body"].as_str().unwrap().into()
    }

    /// Baton's comments on a pull request.
    pub fn answers(&self, number: u64) -> Vec<String> {
        let all = self.get(&format!("issues/{number}/comments?per_page=100"));
        let bodies =
            all.as_array().unwrap().iter().map(|it| it["body"].as_str().unwrap().to_owned());
        bodies.filter(|body| body.starts_with("**Baton")).collect()
    }

    /// Waits until a round is over, and returns its answer.
    #[track_caller]
    pub fn answer(&self, run: &Run<'_>, round: usize) -> String {
        let number = run.show()["pull_request"]["number"].as_u64().unwrap();
        let answer = wait_for(&format!("answer {round}"), || {
            self.answers(number).into_iter().nth(round - 1)
        });
        run.completes();
        answer
    }

    /// A completed run with [`CHECK`], whose agent also ran `line`.
    #[track_caller]
    pub fn completed(&self, line: &str, options: &[&str]) -> Run<'_> {
        self.scene.model.script(works(
            &format!("touch done.txt; {line}"),
            "Add the third line",
            "It was missing.",
        ));
        let run = Run::start_with(
            &self.scene,
            "Do the thing that I want.",
            &[&["--until", CHECK], options].concat(),
        );
        run.completes();
        run
    }

    /// Such a run, whose pull request is number 1 and followed.
    #[track_caller]
    pub fn followed(&self) -> Run<'_> {
        let run = self.completed("echo three >> list.txt", &[]);
        run.lk("pr").arg("--follow").ok();
        run
    }

    /// Has bob commit what a shell line does, from a clone of his own.
    #[track_caller]
    pub fn bob_pushes(&self, branch: &str, line: &str) -> String {
        let url = self.forge.clone_url(&self.bob, REPO);
        let script = format!(
            "set -e; rm -rf bob; git clone -q -b {branch} {url} bob; cd bob; {line}
             git add -A; git commit -q --allow-empty -m 'By bob'; git push -q; git rev-parse HEAD"
        );
        self.scene.sh(&script).cwd(self.scene.root()).ok().stdout.trim().into()
    }

    /// Runs git on what the forge has now, with `@` for the pull request's branch.
    #[track_caller]
    pub fn pushed(&self, words: &str) -> String {
        self.git("fetch -q origin");
        self.git(&words.replace('@', &format!("origin/{BRANCH}")))
    }

    pub fn followers(&self) -> Vec<baton_testkit::Process> {
        self.scene.processes_with("__follow")
    }
}

pub const BRANCH: &str = "baton/add-the-third-line";

pub fn token_variable(forge: &impl TestForge) -> &'static str {
    if forge.kind() == "gitea" { "GITEA_TOKEN" } else { "GH_ENTERPRISE_TOKEN" }
}

#[track_caller]
pub fn wait_for_note(run: &Run<'_>, words: &str) {
    baton_testkit::wait_until(&format!("a note with {words:?}"), || run.notes().contains(words));
}
