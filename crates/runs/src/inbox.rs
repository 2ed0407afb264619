//! Reading and answering the inbox.

use std::path::{Path, PathBuf};

use baton_core::call::{Action, Ruling, ToolCall, ToolName};
use baton_core::failure::Failure;
use baton_core::ids::EngineId;
use baton_core::run::wire::Order;
use baton_core::run::{Answer, Item, ItemKind, Question};
use baton_ledger::InboxRow;
use jiff::Timestamp;
use serde::Serialize;
use similar::TextDiff;

use crate::orders::check_text;
use crate::{RunReader, Runs};

/// An item in full, as `lk inbox SEQ --json` prints it.
#[derive(Clone, Debug, Serialize)]
pub struct InboxItem {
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
        /// When the ruling's timeout settles it.
        expires: Option<Timestamp>,
    },
    /// The approval of a run that has not started.
    Start { text: String, prompt: String },
    Words {
        text: String,
        options: Vec<String>,
        /// Each takes an answer of its own. `None` for a note.
        questions: Option<Vec<Question>>,
    },
}

impl InboxItem {
    /// How many answers it takes at once.
    pub fn answer_count(&self) -> usize {
        match &self.detail {
            Detail::Words { questions: Some(questions), .. } => questions.len(),
            _ => 1,
        }
    }
}

impl RunReader {
    pub fn inbox(&self) -> Result<Vec<InboxRow>, Failure> {
        self.ledger.inbox()?.into_iter().map(|row| self.masked_row(row)).collect()
    }

    fn open_row(&self, seq: u32) -> Result<InboxRow, Failure> {
        let problem = match self.ledger.inbox_item(seq)? {
            Some(row) if row.open => return self.masked_row(row),
            Some(row) => {
                format!("item {seq} of {} is no longer open: it was answered or withdrawn", row.run)
            }
            None => format!("there is no item {seq} in the inbox"),
        };
        Err(Failure::new(problem).hint("`lk inbox` lists the open ones"))
    }

    /// Reads the item from the run's verified stream, which is what an approval applies to.
    /// A held call is exact, for whoever must approve it. Any other item is masked.
    fn recorded(&self, row: &InboxRow) -> Result<Item, Failure> {
        let mut run = self.masked_run(row.run)?;
        if let Some(Item::Approval { .. }) = run.inbox.items.get(&row.item) {
            run = self.read(row.run)?;
        }
        let item = run.inbox.items.remove(&row.item);
        item.ok_or_else(|| Failure::new(format!("item {} has just been closed", row.seq)))
    }

    pub fn item(&self, seq: u32) -> Result<InboxItem, Failure> {
        let row = self.open_row(seq)?;
        let words = |text: String, options: Vec<String>| {
            let asked = || vec![Question::plain(text.clone(), options.clone())];
            let questions = (row.kind == ItemKind::Question).then(asked);
            Detail::Words { text, options, questions }
        };
        let detail = match self.recorded(&row)? {
            Item::Approval { held, ruling, expires, .. } => {
                approval(self.read(row.run)?.engine, held, ruling, expires)
            }
            Item::Start { text } => Detail::Start { text, prompt: self.masked_prompt(row.run)? },
            Item::Question { text, options, questions } if questions.is_empty() => {
                words(text, options)
            }
            Item::Question { text, options, questions } => {
                Detail::Words { text, options, questions: Some(questions) }
            }
            Item::CheckQuestion { text, passed } => {
                let options @ [yes, no] = Item::check_answers(passed);
                let choice = format!(
                    "Answer `{yes}` or `{no}`. Anything else goes to the agent as guidance."
                );
                words(format!("{text}\n\n{choice}"), options.map(Into::into).into())
            }
            Item::Note { text, .. } => words(text, Vec::new()),
            Item::Notified { count, latest } => {
                let (calls, shown) = (latest.join("\n"), latest.len());
                let text = format!("Calls at level notify, the last {shown} of {count}:\n{calls}");
                words(text, Vec::new())
            }
        };
        Ok(InboxItem { row, detail })
    }
}

impl Runs {
    /// Clears every note of every project, and returns how many there were. One that can't be
    /// cleared is a warning.
    pub fn clear_notes(&mut self) -> Result<usize, Failure> {
        let mut cleared = 0;
        for row in self.ledger.inbox()?.into_iter().filter(|row| row.kind == ItemKind::Note) {
            match self.order(row.run, Order::Answer { item: row.item, answer: Answer::Ack }) {
                Ok(_) => cleared += 1,
                Err(_) if self.open_row(row.seq).is_err() => {}
                Err(failure) => self.frontend.warn(&format!("note {} stays: {failure}", row.seq)),
            }
        }
        Ok(cleared)
    }

    pub fn answer(&mut self, seq: u32, answer: Answer) -> Result<InboxRow, Failure> {
        let row = self.open_row(seq)?;
        let item = self.recorded(&row)?;
        if !answer.fits(&item) {
            let problem = match (row.kind, item.answer_count()) {
                (ItemKind::Approval, _) => "is an approval".into(),
                (kind, 1) => format!("is a {kind}"),
                (_, count) => format!("has {count} questions, and takes {count} answers"),
            };
            let failure = Failure::new(format!("item {seq} {problem}"));
            return Err(failure.hint(row.kind.how_to_answer(seq, item.answer_count())));
        }
        match &answer {
            Answer::Steer { text } => check_text("guidance", text)?,
            Answer::Reply { text } => check_text("answer", text)?,
            Answer::Replies { texts } => texts.iter().zip(1..).try_for_each(|(text, number)| {
                check_text(&format!("answer to question {number}"), text)
            })?,
            Answer::Deny { reason: Some(text) } => check_text("reason", text)?,
            Answer::Deny { reason: None } | Answer::Approve { .. } | Answer::Ack => {}
        }
        self.order(row.run, Order::Answer { item: row.item, answer })?;
        Ok(row)
    }
}

fn approval(
    engine: EngineId,
    held: ToolCall,
    ruling: Ruling,
    expires: Option<Timestamp>,
) -> Detail {
    let edits = baton_engine::get(engine).file_edits(&held);
    let ToolCall { tool, cwd, action } = held;
    let (command, diff) = match (edits, action) {
        (Ok(edits), _) => (None, Some(edits.iter().map(diff_of).collect())),
        // Where the engine can't say what the call would change, the call itself is shown.
        (_, Action::Write { path, content }) => {
            (None, Some(unified(&cwd.join(path), "", &content)))
        }
        (_, Action::Edit { path, old, new, .. }) => {
            (None, Some(unified(&cwd.join(path), &old, &new)))
        }
        (_, Action::Read { path }) => (Some(path.display().to_string()), None),
        (
            _,
            Action::Shell { command: text }
            | Action::Other { input: text, .. }
            | Action::Modify { input: text, .. }
            | Action::Patch { text, .. },
        ) => (Some(text), None),
    };
    Detail::Approval { tool, cwd, command, diff, ruling, expires }
}

fn diff_of(edit: &baton_engine::FileEdit) -> String {
    let diff = unified(&edit.path, &edit.before, &edit.after);
    match diff.splitn(3, '\n').collect::<Vec<_>>()[..] {
        [old, _, hunks] if edit.removes => format!("{old}\n+++ /dev/null\n{hunks}"),
        _ => diff,
    }
}

fn unified(path: &Path, before: &str, after: &str) -> String {
    let name = baton_core::text::one_line(&path.to_string_lossy()).into_owned();
    let mut config = TextDiff::configure();
    let diff = config.timeout(std::time::Duration::from_secs(2)).diff_lines(before, after);
    format!("--- {name}\n+++ {name}\n{}", diff.unified_diff())
}
