//! What others did while a run's agent was stopped, and the note that tells the agent.

use super::notes::{self, PersonsChanges};

/// How many of the Task's changes the note names, the latest.
const TASK_CHANGES_LISTED: usize = 15;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OthersWork {
    pub files: FileChanges,
    /// One line for each fact that the changes made stale.
    pub stale: Vec<String>,
    /// One line for each Session that has worked on the Task.
    pub sessions: Vec<String>,
    /// One line for each change to the Task.
    pub task: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum FileChanges {
    #[default]
    None,
    /// The folder is no repository, or git could not compare it.
    Unknown,
    Known(PersonsChanges),
}

impl OthersWork {
    /// Whether anybody is known to have done anything.
    pub fn is_known(&self) -> bool {
        matches!(self.files, FileChanges::Known(_))
            || !self.sessions.is_empty()
            || !self.task.is_empty()
    }

    pub fn note(&self) -> Option<String> {
        const UNKNOWN: &str = "There is no list of the files that anybody changed while you were \
                               stopped. Read files again before you rely on them.";
        if !self.is_known() {
            return (self.files == FileChanges::Unknown).then(|| format!("[Baton] {UNKNOWN}"));
        }
        let mut note = "[Baton] Somebody else has worked here while you were stopped.\n".to_owned();
        match &self.files {
            FileChanges::None => note.push_str("\nThey changed no files in your folder.\n"),
            FileChanges::Unknown => note.push_str(&format!("\n{UNKNOWN}\n")),
            FileChanges::Known(work) => notes::describe(&mut note, work, "Commits since then"),
        }
        notes::list(&mut note, "Facts that their changes made stale", self.stale.iter().cloned());
        notes::list(&mut note, "Sessions that worked on the Task", self.sessions.iter().cloned());
        let earlier = self.task.len().saturating_sub(TASK_CHANGES_LISTED);
        notes::list(&mut note, "What changed in the Task", self.task[earlier..].iter().cloned());
        if earlier > 0 {
            note.push_str(&format!("- and {earlier} more, which `memprove pack` shows\n"));
        }
        Some(note + "\nTheir changes stand: build on them and do not undo them.")
    }
}
