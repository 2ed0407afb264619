//! A repository's labels, and those of its issues.

use serde_json::{Value, json};

use super::data::{Data, Outcome, RepoCall};
use super::schema::list;
use super::wire::Reply;

impl Data {
    /// The label of that name, which is created if there is none.
    pub(super) fn label(&mut self, repo: usize, name: &str) -> Value {
        let id = self.next_id();
        let labels = &mut self.repos[repo].labels;
        labels.iter().find(|label| label["name"] == name).cloned().unwrap_or_else(|| {
            labels.push(json!({ "id": id, "name": name, "color": "ededed", "description": "" }));
            labels[labels.len() - 1].clone()
        })
    }

    pub(super) fn add_labels(&mut self, at: &RepoCall<'_>) -> Outcome {
        if self.repos[at.repo].role(at.user) == "pull" {
            return Err(Reply::error(403, "Must have triage access to add labels."));
        }
        for name in list(&at.call.body["labels"]).iter().filter_map(Value::as_str) {
            let label = self.label(at.repo, name);
            if !self.issue(at)?.labels.contains(&label) {
                self.issue(at)?.labels.push(label);
                self.add_event(at, label_event("labeled", name))?;
            }
        }
        Ok(Reply::new(200, self.issue(at)?.labels.clone().into()))
    }

    pub(super) fn remove_label(&mut self, at: &RepoCall<'_>) -> Outcome {
        let (name, labels) =
            (at.call.parameter("name").unwrap_or_default(), &mut self.issue(at)?.labels);
        labels
            .remove(labels.iter().position(|it| it["name"] == name).ok_or_else(Reply::not_found)?);
        self.add_event(at, label_event("unlabeled", name))?;
        Ok(Reply::new(200, self.issue(at)?.labels.clone().into()))
    }
}

fn label_event(event: &str, label: &str) -> Value {
    json!({ "event": event, "label": { "name": label } })
}
