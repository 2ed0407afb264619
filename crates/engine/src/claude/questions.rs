//! Claude Code's own question tool, as the inbox asks and answers it.

use baton_core::run::wire::RunTool;
use baton_core::run::{Question, QuestionOption};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Asked {
    question: String,
    header: Option<String>,
    #[serde(default)]
    options: Vec<QuestionOption>,
    #[serde(default)]
    multi_select: bool,
}

fn asked(input: &Value) -> Vec<Asked> {
    Vec::deserialize(&input["questions"]).unwrap_or_default()
}

pub fn as_tool(input: &Value) -> RunTool {
    let filled = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
    let option = |it: QuestionOption| QuestionOption { description: filled(it.description), ..it };
    let question = |asked: Asked| Question {
        text: asked.question,
        header: filled(asked.header),
        options: asked.options.into_iter().map(option).collect(),
        multiple: asked.multi_select,
    };
    RunTool::AskQuestions(asked(input).into_iter().map(question).collect())
}

/// Lets the call run with the person's answers. They go by each question's text, which the engine
/// requires to be unique.
pub fn answered(mut input: Value, answers: &[String]) -> Value {
    let pairs = asked(&input).into_iter().zip(answers);
    let answers = pairs.map(|(asked, answer)| (asked.question, answer.as_str().into())).collect();
    if let Some(input) = input.as_object_mut() {
        input.insert("answers".into(), Value::Object(answers));
    }
    json!({ "behavior": "allow", "updatedInput": input })
}
