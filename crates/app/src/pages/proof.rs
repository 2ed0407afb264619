//! A proof, as a run's page and a Task's show it.

use askama::Template;
use baton_core::run::ProofReport;
use baton_core::task::ProofWords;

use super::diff::DiffPage;

#[derive(Template)]
#[template(path = "proof.html")]
pub struct ProofPanel {
    pub words: ProofWords,
    diff: Option<DiffPage>,
}

impl ProofPanel {
    pub fn new(proof: &ProofReport) -> Self {
        let words = ProofWords::new(proof, "present");
        let diff = words.patch.as_ref().map(|patch| DiffPage::excerpt(patch));
        Self { words, diff }
    }
}
