//! Lists of runs and of inbox items.

use std::collections::BTreeSet;

use baton::output::BOLD;
use baton_core::ids::RunId;
use baton_core::run::Summary;
use baton_core::text::{self, one_line};
use baton_ledger::InboxRow;
use baton_runs::RunView;
use comfy_table::{Table, presets};
use jiff::Timestamp;

/// `merged` are the runs that have landed with no record of that.
pub fn runs(views: &[RunView], merged: &BTreeSet<RunId>) -> String {
    let row = |RunView { summary: run, updated_at, .. }: &RunView| {
        let named = (run.name != run.id.to_string()).then(|| format!("{}: ", run.name));
        vec![
            run.id.to_string(),
            run.state.to_string(),
            run.proof_in_brief().unwrap_or("-".into()),
            if merged.contains(&run.id) { "yes".into() } else { landed(run) },
            one_line(&run.project.file_name().unwrap_or_default().to_string_lossy()).into_owned(),
            text::duration(run.usage.active()),
            ago(*updated_at),
            text::gist(&(named.unwrap_or_default() + &run.title), 60),
        ]
    };
    table(
        &["RUN", "STATE", "PROOF", "LANDED", "PROJECT", "WORKED", "LAST ACTIVE", "PROMPT"],
        views.iter().map(row),
    )
}

fn landed(run: &Summary) -> String {
    match (&run.landed, &run.pull_request) {
        (Some(commit), _) => format!("yes, {}", commit.short()),
        (None, Some(link)) => format!("no, #{} {}", link.number, link.state),
        (None, None) if run.state.has_ended() && run.branch.is_some() => "no".into(),
        (None, None) => "-".into(),
    }
}

pub fn inbox(items: &[InboxRow]) -> String {
    let row = |item: &InboxRow| {
        let summary = text::clip(&one_line(&item.summary), 100).into_owned();
        vec![
            item.seq.to_string(),
            item.run.to_string(),
            item.kind.to_string(),
            ago(item.opened),
            summary,
        ]
    };
    table(&["SEQ", "RUN", "KIND", "OPENED", "SUMMARY"], items.iter().map(row))
}

fn ago(time: Timestamp) -> String {
    match Timestamp::now().duration_since(time).as_secs() {
        ..60 => "just now".into(),
        seconds @ ..3600 => format!("{}m ago", seconds / 60),
        seconds @ ..172_800 => format!("{}h ago", seconds / 3600),
        seconds => format!("{}d ago", seconds / 86_400),
    }
}

pub fn table(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    let text = table.trim_fmt();
    let (head, body) = text.split_once('\n').unwrap_or((&text, ""));
    format!("{BOLD}{head}{BOLD:#}\n{body}")
}
