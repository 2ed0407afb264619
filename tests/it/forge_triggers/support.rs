//! A project on a forge, whose workflows the daemon watches.

use baton_testkit::{TestForge, Value, json, wait_for, wait_until};

use crate::pull_requests::support::{REPO, Team};
use crate::workflows::support::{file, firings, path, start};

pub const ON_LABEL: &str = "on: { issues: { actions: [labeled], labels: [fix] } }";
/// Each firing is recorded and then skipped, so that no engine has to run.
pub const NO_RUNS: &str = "if: event.title == 'never'";

impl<F: TestForge> Team<F> {
    /// Polls every second, with the labels `fix` and `other` on the forge.
    pub fn prepare_triggers(&self) {
        let kind = self.forge.kind();
        self.scene.configure(&format!("forge: {{ kind: {kind}, triggers: {{ interval: 1s }} }}"));
        ["fix", "other"].iter().for_each(|name| self.forge.create_label(&self.ann, REPO, name));
    }

    pub fn trust(&self, name: &str, front: &[&str]) {
        self.scene.write(path(name), file(&front.join("\n"), "Look at {{ trigger.title }}."));
        self.scene.lk(["trust"]).ok();
    }

    /// Has the daemon watch the workflow `w`.
    pub fn watch(&self, front: &[&str]) {
        self.prepare_triggers();
        self.trust("w", front);
        start(&self.scene);
    }

    pub fn open_issue(&self, token: &str, title: &str) -> u64 {
        let issue = json!({ "title": title, "body": "It is broken.\n@list.txt" });
        self.send(token, "POST", "issues", issue)["number"].as_u64().unwrap()
    }

    pub fn label(&self, token: &str, number: u64, name: &str) {
        self.forge.add_label(token, REPO, number, name);
    }

    /// Waits until a workflow has fired `count` times or more, and returns each firing's event.
    #[track_caller]
    pub fn events(&self, workflow: &str, count: usize) -> Vec<Value> {
        let all = wait_for(&format!("{count} firings of {workflow}"), || {
            Some(firings(&self.scene, workflow)).filter(|all| all.len() >= count)
        });
        all.into_iter().map(|firing| firing["trigger"].clone()).collect()
    }

    /// Has bob label a new issue, and returns the issues that `w` has fired for up to that one.
    #[track_caller]
    pub fn fired_up_to_a_new_issue(&self) -> Vec<u64> {
        let last = self.open_issue(&self.bob, "The last");
        self.label(&self.bob, last, "fix");
        wait_for("the last issue to fire", || {
            let events = self.events("w", 0).into_iter();
            let numbers: Vec<_> =
                events.filter_map(|it| it["resource"]["number"].as_u64()).collect();
            numbers.contains(&last).then_some(numbers)
        })
    }

    pub fn explained(&self) -> String {
        self.scene.lk(["trigger", "explain", "w"]).ok().stdout
    }

    #[track_caller]
    pub fn wait_for_problem(&self, words: &str) {
        wait_until(&format!("a problem with {words:?}"), || self.explained().contains(words));
    }
}
