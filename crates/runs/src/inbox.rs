//! Reading and answering the inbox.

use std::io::Read;
use std::path::{Path, PathBuf};

use baton_core::call::{Action, Ruling, ToolCall, ToolName};
use baton_core::failure::Failure;
use baton_core::run::wire::Order;
use baton_core::run::{Answer, Item, ItemKind};
use baton_ledger::InboxRow;
use serde::Serialize;
use similar::TextDiff;

use crate::Runs;
use crate::orders::check_text;

/// How much of a file is read to show what a write would replace, in bytes.
const SHOWN_LIMIT: u64 = 4 << 20;

/// An item in full, as `lk inbox SEQ --json` prints it.
#[derive(Clone, Debug, Serialize)]
pub struct Shown {
    #[serde(flatten)]
    pub row: InboxRow,
    #[serde(flatten)]
    pub detail: Detail,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Detail {
    Approval {
        tool: ToolName,
        cwd: PathBuf,
        /// The exact command, or the whole input of a tool that is neither shell nor file.
        command: Option<String>,
        diff: Option<String>,
        #[serde(flatten)]
        ruling: Ruling,
    },
    Words {
        text: String,
        options: Vec<String>,
    },
}

impl Runs {
    pub fn inbox(&self) -> Result<Vec<InboxRow>, Failure> {
        Ok(self.ledger.inbox()?)
    }

    fn open_row(&self, seq: u32) -> Result<InboxRow, Failure> {
        let problem = match self.ledger.inbox_item(seq)? {
            Some(row) if row.open => return Ok(row),
            Some(row) => {
                format!("item {seq} of {} is no longer open: it was answered or withdrawn", row.run)
            }
            None => format!("there is no item {seq} in the inbox"),
        };
        Err(Failure::new(problem).hint("`lk inbox` lists the open ones"))
    }

    /// From the run's verified stream, which is also what an approval applies to.
    fn recorded(&self, row: &InboxRow) -> Result<Item, Failure> {
        let item = self.read(row.run)?.inbox.items.remove(&row.item);
        item.ok_or_else(|| Failure::new(format!("item {} has just been closed", row.seq)))
    }

    pub fn item(&self, seq: u32) -> Result<Shown, Failure> {
        let row = self.open_row(seq)?;
        let words = |text, options| Detail::Words { text, options };
        let detail = match self.recorded(&row)? {
            Item::Approval { held, ruling, .. } => approval(held, ruling),
            Item::Question { text, options } => words(text, options),
            Item::Doubt { text, passed } => {
                let options @ [yes, no] = Item::doubt_options(passed);
                let choice = format!(
                    "Answer `{yes}` or `{no}`. Anything else goes to the agent as guidance."
                );
                words(format!("{text}\n\n{choice}"), options.map(Into::into).into())
            }
            Item::Note { text } => words(text, Vec::new()),
            Item::Notified { count, latest } => {
                let (calls, shown) = (latest.join("\n"), latest.len());
                let text = format!("Calls at level notify, the last {shown} of {count}:\n{calls}");
                words(text, Vec::new())
            }
        };
        Ok(Shown { row, detail })
    }

    pub fn answer(&mut self, seq: u32, answer: Answer) -> Result<InboxRow, Failure> {
        let row = self.open_row(seq)?;
        if !answer.fits(&self.recorded(&row)?) {
            let article = if row.kind == ItemKind::Approval { "an" } else { "a" };
            let failure = Failure::new(format!("item {seq} is {article} {}", row.kind));
            return Err(failure.hint(row.kind.how_to_answer(seq)));
        }
        match &answer {
            Answer::Steer { text } => check_text("guidance", text)?,
            Answer::Reply { text } => check_text("answer", text)?,
            Answer::Deny { reason: Some(text) } => check_text("reason", text)?,
            Answer::Deny { reason: None } | Answer::Approve { .. } | Answer::Ack => {}
        }
        self.order(row.run, Order::Answer { item: row.item, answer })?;
        Ok(row)
    }
}

fn approval(held: ToolCall, ruling: Ruling) -> Detail {
    let ToolCall { tool, cwd, action } = held;
    let (command, diff) = match action {
        Action::Shell { command: text }
        | Action::Other { input: text, .. }
        | Action::Modify { input: text, .. } => (Some(text), None),
        Action::Read { path } => (Some(path.display().to_string()), None),
        Action::Write { path, content } => {
            let path = cwd.join(path);
            (None, Some(unified(&path, &present(&path), &content)))
        }
        Action::Edit { path, old, new, all } => {
            let path = cwd.join(path);
            let before = present(&path);
            let after = before.replacen(&old, &new, if all { usize::MAX } else { 1 });
            // Where the file does not hold the old text, the edit itself is all there is to show.
            let (before, after) = if before == after { (old, new) } else { (before, after) };
            (None, Some(unified(&path, &before, &after)))
        }
    };
    Detail::Approval { tool, cwd, command, diff, ruling }
}

/// A file that is missing, or is no regular file, shows as empty.
fn present(path: &Path) -> String {
    let mut bytes = Vec::new();
    if path.is_file()
        && let Ok(file) = std::fs::File::open(path)
    {
        let _ = file.take(SHOWN_LIMIT).read_to_end(&mut bytes);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn unified(path: &Path, before: &str, after: &str) -> String {
    let name = baton_core::text::one_line(&path.to_string_lossy()).into_owned();
    let mut config = TextDiff::configure();
    let diff = config.timeout(std::time::Duration::from_secs(2)).diff_lines(before, after);
    format!("--- {name}\n+++ {name}\n{}", diff.unified_diff())
}
