//! What a completed run puts on its issue: the text of the comment, and the labels.

use baton_core::run::{LabelOptions, Run};
use baton_core::task::ProofWords;
use baton_core::text;
use serde_json::Value;

use super::super::markdown::{code, quoted};

/// In characters. Quoting adds to it, and GitHub takes 65,536.
const SAID_LIMIT: usize = 12_000;

pub(super) fn comment(run: &Run) -> String {
    let workflow = run.spec.workflow.as_ref().map_or("", |workflow| &workflow.name);
    let said = run.dialogue.latest.prose().map(|said| quoted(&text::clip(&said, SAID_LIMIT)));
    let summary = run.summary();
    let proof = match (&summary.proof, &run.goal) {
        (Some(proof), _) => format!("The proof is {}.", ProofWords::new(proof, "run's").headline()),
        (None, Some(_)) => "There is no proof: the check has not passed.".into(),
        (None, None) => "There is no proof: the run had no check.".into(),
    };
    let parts = [
        Some(format!("**Baton:** a run of the workflow {} has completed.", code(workflow))),
        said.map(|said| format!("The agent says:\n\n{said}")),
        Some(proof),
        summary.pull_request.map(|link| format!("Pull request: <{}>", text::one_line(&link.url))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct LabelChoice {
    pub labels: Vec<String>,
    /// What the agent asked for beyond `allowed` and `max`.
    pub left_out: Vec<String>,
}

/// `output` is what the agent gave to `emit_output`.
pub(super) fn labels(options: &LabelOptions, output: Option<&str>) -> LabelChoice {
    let (allowed, max) = match options {
        LabelOptions::Fixed(labels) => {
            return LabelChoice { labels: labels.clone(), left_out: Vec::new() };
        }
        LabelOptions::Chosen { allowed, max } => (allowed, *max),
    };
    let mut choice = LabelChoice::default();
    for asked in asked_for(output) {
        let label = match allowed {
            Some(allowed) => allowed.iter().find(|name| is_same_label(name, &asked)).cloned(),
            None => Some(asked.clone()),
        };
        match label {
            Some(label) if choice.labels.iter().any(|it| is_same_label(it, &label)) => {}
            Some(label) if choice.labels.len() < max => choice.labels.push(label),
            _ => choice.left_out.push(asked),
        }
    }
    choice
}

pub(super) fn is_same_label(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.to_lowercase()
}

fn as_json(output: Option<&str>) -> Value {
    serde_json::from_str(output.unwrap_or_default()).unwrap_or_default()
}

fn asked_for(output: Option<&str>) -> Vec<String> {
    let output = as_json(output);
    let labels = &output["labels"];
    let all = labels.as_array().map_or(std::slice::from_ref(labels), Vec::as_slice);
    let names = all.iter().filter_map(Value::as_str).map(str::trim);
    names.filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_agent_chooses_only_among_the_allowed_labels_and_no_more_than_max() {
        let allowed = Some(["bug", "Docs", "ui"].map(String::from).into());
        let options = LabelOptions::Chosen { allowed, max: 2 };
        for (output, added, left_out) in [
            (r#"{"labels":["docs","DOCS","admin",7," bug","ui"]}"#, "Docs bug", "admin ui"),
            (r#"{"labels":"ui"}"#, "ui", ""),
            (r#"["bug"]"#, "", ""),
            ("labels: bug", "", ""),
        ] {
            let choice = labels(&options, Some(output));
            assert_eq!([choice.labels.join(" "), choice.left_out.join(" ")], [added, left_out]);
        }
    }
}
