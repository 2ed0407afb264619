//! Checks each row of the table against its own example and near miss.

use baton_core::call::{Action, Level, ToolCall, ToolName};

use super::command::Command;
use super::{risky, runners, table};
use crate::paths::{EmptyDisk, Resolver};
use crate::{Policy, RunInfo, analysis};

fn bash(line: &str) -> ToolCall {
    let action = Action::Shell { command: line.into() };
    ToolCall { tool: ToolName("bash".into()), cwd: "".into(), action }
}

#[test]
fn each_row_makes_its_example_ask_and_lets_its_near_miss_run() {
    let run = RunInfo {
        workdir: "/work".into(),
        git_dir: Some("/shop/.git".into()),
        ..RunInfo::default()
    };
    let policy = Policy { layers: Vec::new(), run };
    let judge = |line| policy.judge(&bash(line), &[], &EmptyDisk).ruling;
    let mut wrong = Vec::new();
    for row in table::rows() {
        // The rows that are first to match the line, from each word on that may be a program.
        let first_rows = |line| {
            let steps = analysis::steps(&bash(line), &policy.run, &mut Resolver::new(&EmptyDisk));
            let starts = steps
                .iter()
                .flat_map(|step| (0..step.words.len().min(2)).map(|at| (&step.words, at)));
            let rows = starts.map(|(words, at)| {
                let name = runners::program_name(&words[at]);
                let is_its_program = row.programs.split_whitespace().any(|program| program == name);
                is_its_program.then(|| risky::matching_row(&Command::new(&name, &words[at + 1..])))
            });
            rows.flatten().collect::<Vec<_>>()
        };
        let asks = judge(row.example);
        let is_by_row =
            first_rows(row.example).into_iter().flatten().any(|first| first.example == row.example);
        if asks.level != Level::AskFirst || asks.rule.unwrap().0 != row.rule.id || !is_by_row {
            wrong.push(format!("does not ask by its own row: {}", row.example));
        }
        if judge(row.near_miss).level >= Level::AskFirst || first_rows(row.near_miss).is_empty() {
            wrong.push(format!("asks, or is another program's: {}", row.near_miss));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
