//! How the report of a landing or a pull request looks in a terminal.

use anstyle::Style;
use baton::output::{GOOD, WARN};
use baton_runs::landing::Wording;

pub fn wording() -> Wording {
    let around = |style: Style| (format!("{style}"), format!("{style:#}"));
    let proof = |proof: &_, content: &_| {
        let (headline, below) = super::proof::proof(proof, content);
        [format!("The proof is {headline}.")].into_iter().chain(below).collect()
    };
    Wording { good: around(GOOD), warn: around(WARN), proof }
}
