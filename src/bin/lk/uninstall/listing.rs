//! What an uninstall did or would do, as text.

use baton::output::BOLD;
use baton_core::text::one_line;
use baton_runs::uninstall::{Fate, Item, Kind};

pub fn text(items: &[Item]) -> String {
    let is_plan = items.iter().any(|item| item.fate == Fate::Removable);
    let (mut gone, mut kept, mut failed) = (Vec::new(), Vec::new(), Vec::new());
    for item in items {
        let line = format!("  {}", one_line(&describe(item)));
        match &item.fate {
            Fate::Removed | Fate::Removable => gone.push(line),
            Fate::Kept(reason) => kept.push(format!("{line}\n    {}", one_line(reason))),
            Fate::Failed(reason) => failed.push(format!("{line}\n    {}", one_line(reason))),
        }
    }
    let headings = match is_plan {
        true => ["Would remove", "Would keep", "Would fail on"],
        false => ["Removed", "Kept", "Failed on"],
    };
    let groups = headings.into_iter().zip([gone, kept, failed]);
    let groups = groups.filter(|(_, lines)| !lines.is_empty());
    let groups =
        groups.map(|(heading, lines)| format!("{BOLD}{heading}:{BOLD:#}\n{}", lines.join("\n")));
    groups.collect::<Vec<_>>().join("\n\n")
}

fn describe(item: &Item) -> String {
    let (path, name) = (item.path.display(), item.name.as_deref().unwrap_or_default());
    match item.kind {
        Kind::Service => format!("the service {path}"),
        Kind::Daemon => "the running daemon".into(),
        Kind::Follower => format!("the process that follows {name}"),
        Kind::Worktree => format!("the worktree {path}"),
        Kind::Project => format!("the project {path}"),
        Kind::Hooks => format!("memprove's entries in {path}"),
        Kind::Branch => format!("the branch {name} in {path}"),
        Kind::Ref => format!("{name} in {path}"),
        Kind::Config => format!("the settings in {path}"),
        Kind::State => format!("the ledger, with every Task and run, and the logs in {path}"),
        Kind::Other => path.to_string(),
        Kind::Programs => {
            format!("Baton's programs, with any man pages and completions, under {path}")
        }
    }
}
