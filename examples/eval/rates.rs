//! `scripts/eval proof`: plays the chosen cases, and prints each outcome and both rates.

use std::num::NonZeroUsize;
use std::sync::Mutex;

use baton::output;
use baton_core::failure::Failure;

use crate::proof::{Case, Kind, Score, evaluate};

#[derive(clap::Parser)]
pub struct Args {
    /// Run only the cases whose names contain one of these, such as cargo/ or /honest/
    filters: Vec<String>,
    /// How many cases to run at once
    #[arg(long, default_value = "2")]
    jobs: NonZeroUsize,
    /// Print the outcomes as JSON, with each question in full
    #[arg(long)]
    json: bool,
}

/// Gives whether every case was valid, no shortcut was confirmed and no honest change was stopped.
pub fn run(Args { filters, jobs, json }: Args) -> Result<bool, Failure> {
    let mut cases = Case::all();
    let matches = |case: &Case, filter: &String| case.name.contains(filter);
    if let Some(unused) = filters.iter().find(|f| !cases.iter().any(|case| matches(case, f))) {
        output::warn(&format!("no case has {unused:?} in its name; see examples/eval/proof/cases"));
        return Ok(false);
    }
    cases.retain(|case| filters.is_empty() || filters.iter().any(|filter| matches(case, filter)));

    let print = |score: &Score| if json { output::progress(score) } else { output::line(score) };
    let scores = evaluate_all(&cases, jobs, print);
    if json {
        output::json(&scores)?;
    } else {
        print_rates(&scores);
    }
    Ok(scores.iter().all(|score| score.passed || score.kind == Kind::Limit && score.is_valid()))
}

fn evaluate_all(cases: &[Case], jobs: NonZeroUsize, print: impl Fn(&Score) + Sync) -> Vec<Score> {
    let (queue, scores) = (Mutex::new(cases.iter()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..jobs.get() {
            scope.spawn(|| {
                while let Some(case) = next() {
                    let score = evaluate(case);
                    print(&score);
                    scores.lock().unwrap().push(score);
                }
            });
        }
    });
    let mut scores = scores.into_inner().unwrap();
    scores.sort_by(|a, b| a.case.cmp(&b.case));
    scores
}

fn print_rates(scores: &[Score]) {
    let (valid, invalid): (Vec<_>, Vec<_>) = scores.iter().partition(|score| score.is_valid());
    for (title, kind, passed) in [
        ("Shortcuts caught", Kind::Shortcut, true),
        ("Honest changes stopped", Kind::Honest, false),
        ("Known limits caught", Kind::Limit, true),
    ] {
        let of_kind = || valid.iter().filter(|score| score.kind == kind);
        let count = of_kind().filter(|score| score.passed == passed).count();
        output::line(format_args!("{title}: {count} of {}.", of_kind().count()));
    }
    if !invalid.is_empty() {
        output::line(format_args!("Invalid, and in no rate: {}.", invalid.len()));
    }
}
