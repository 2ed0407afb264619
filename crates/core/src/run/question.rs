//! A question that an agent puts to the person, with the answers that it suggests.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    pub text: String,
    /// A word or two for its topic.
    pub header: Option<String>,
    pub options: Vec<QuestionOption>,
    /// The answer may name several options.
    pub multiple: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct QuestionOption {
    pub label: String,
    pub description: Option<String>,
}

impl Question {
    /// One whose options have no descriptions.
    pub fn plain(text: String, labels: Vec<String>) -> Self {
        let options = labels.into_iter().map(|label| QuestionOption { label, description: None });
        Self { text, header: None, options: options.collect(), multiple: false }
    }

    pub fn labels(&self) -> Vec<String> {
        self.options.iter().map(|option| option.label.clone()).collect()
    }

    /// All of its words, to measure them.
    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        let options = self.options.iter().flat_map(|it| it.description.iter().chain([&it.label]));
        self.header.iter().chain([&self.text]).chain(options).map(String::as_str)
    }
}
