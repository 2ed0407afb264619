//! What Baton itself says to the agent.

use std::fmt::Write;

use super::{Adopted, Merged, Message, MessageKind, Mode, Run};
use crate::content::{ChangeKind, FileChange};
use crate::evidence::{MASK, mask};
use crate::text::{self, quoted};
use crate::tool_limits::ToolKind;

/// How many files, commits or facts one list names.
const LISTED: usize = 40;

/// What the person did during a take-over.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TakeoverReport {
    /// `None` in a plain folder.
    pub work: Option<PersonsChanges>,
    /// One line for each fact that the changes made stale.
    pub stale: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PersonsChanges {
    pub files: Vec<FileChange>,
    /// One line for each commit, oldest first.
    pub commits: Vec<String>,
    pub patch: String,
    /// The command that shows the whole diff, if `patch` is only a part.
    pub whole: Option<String>,
    /// The branch that the person left the workdir on, if not the run's.
    pub switched_from: Option<String>,
}

/// The standing instructions of a run's agent.
pub fn instructions(run: &Run) -> String {
    let place = match &run.spec.worktree {
        Some(worktree) => format!(
            "You work in your own git worktree, on branch {}. Stay on that branch, and leave the main \
             checkout alone. Baton commits what you leave uncommitted. The stash and other branches are \
             the person's: do not use `git stash`, and move none of them.",
            worktree.branch
        ),
        None => "You work directly in the project's folder.".into(),
    };
    let goal = run.goal.as_ref().map(|goal| mask(&goal.command)).map(|check| {
        let hidden = match check.contains(MASK) {
            true => " Baton runs it with the secret that is masked here.",
            false => "",
        };
        let folder = match run.spec.subfolder() {
            Some(_) => format!(" in {}, the top of the worktree", run.spec.workdir.display()),
            None => String::new(),
        };
        format!(
            " When you stop, Baton runs the check `{check}`{folder}. The run completes only if that passes, \
             also on a fresh copy of your commit with the person's tests. Never remove or weaken a test. \
             If one is wrong or the task impossible, say so.{hidden}"
        )
    });
    let goal = goal.unwrap_or_default();
    let company = match run.spec.mode {
        Mode::Headless => {
            "Nobody reads along, and the run ends when you stop, so stop only when the work is done \
             or you can't go on. For a decision, use ask_human."
        }
        Mode::Attended => "A person is at the keyboard. When you stop, it is their turn.",
    };
    let limits = workflow_instructions(run);
    format!(
        "You are the agent of {}, a run that Baton supervises. {place} {company}{goal} Give your final \
         result to emit_output; if you changed files, as a title and a summary for a reviewer. A gate may \
         hold a tool call for the person, or refuse it: report a refused call, and do not work around it. \
         If the person takes over and hands back, a note that starts with [Baton] says what changed.{limits}",
        run.spec.id
    )
}

/// What the agent has to know of its workflow's `tools`, `mcp-servers` and `safe-outputs`.
fn workflow_instructions(run: &Run) -> String {
    let limits = run.spec.tool_limits().map(|limits| {
        let reading = match limits.allows(ToolKind::Read) && !limits.allows(ToolKind::Bash) {
            true => {
                " If you have no tool that reads a text file, the shell takes plain commands that \
                 only read, such as cat, sed -n, ls, find and rg, with no substitution and no \
                 redirection to a file."
            }
            false => "",
        };
        format!(
            " The run's workflow allows only these, to you and to any subagent, and nobody can \
             approve more ({limits}).{reading} emit_output and ask_human work as usual."
        )
    });
    let outputs = run.spec.workflow.as_ref().filter(|_| run.spec.issue.is_some());
    let outputs = outputs.map(|workflow| workflow.safe_outputs.instructions());
    limits.into_iter().chain(outputs).collect()
}

/// Unread messages, as an engine takes them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MessageBatch {
    /// The position of the last message in it.
    pub through: u64,
    /// What the person typed as a prompt, where the engine's own `/command` and `@file` apply.
    pub prompt: String,
    /// All else, which must stay plain text.
    pub notes: String,
}

/// The messages queued after position `after`, or `None` if there are none.
pub fn batch(run: &Run, after: u64) -> Option<MessageBatch> {
    let (mut prompts, mut notes) = (Vec::new(), Vec::new());
    let mut through = None;
    for (&position, message) in run.messages.pending.range(after + 1..) {
        through = Some(position);
        let text = message.text.clone();
        match message.kind {
            // An `@file` in an issue must not have the engine read that file.
            MessageKind::Prompt if run.spec.issue.is_some() => notes.push(text),
            MessageKind::Prompt | MessageKind::FollowUp => prompts.push(text),
            MessageKind::Recap => notes.insert(0, text),
            MessageKind::Note | MessageKind::HandOver | MessageKind::Feedback => notes.push(text),
            MessageKind::Guidance => {
                notes.push(format!("[Baton] Guidance from the person who runs this:\n{text}"));
            }
        }
    }
    Some(MessageBatch {
        through: through?,
        prompt: prompts.join("\n\n"),
        notes: notes.join("\n\n"),
    })
}

/// For a message that the agent had read, and that its conversation has lost.
pub fn again(Message { kind, text }: &Message) -> String {
    let what = match kind {
        MessageKind::Prompt | MessageKind::FollowUp => "prompt",
        MessageKind::Guidance => "guidance from the person",
        MessageKind::Note | MessageKind::Recap | MessageKind::HandOver | MessageKind::Feedback => {
            "note"
        }
    };
    format!(
        "[Baton] You were cut off before your conversation had saved this {what}. You may have \
         begun to act on it.\n{text}"
    )
}

pub fn recap(run: &Run) -> String {
    format!(
        "[Baton] This conversation does not hold the run's earlier work. The Pack says where the \
         Task stands, and the files are as they were left. The run's prompt was:\n{}",
        run.spec.prompt
    )
}

/// Starts a turn for an agent that has yet to answer the note which woke it.
pub const TRY_AGAIN: &str = "Go on.";

/// The engine may have been stopped just after it had passed the guidance on.
pub const GUIDANCE_WITHDRAWN: &str = "[Baton] The person has withdrawn guidance. If you were given \
                                      any since your last reply, disregard it.";

/// For a run that goes on after a pause or an ending.
pub fn resumed(run: &Run) -> String {
    let reason =
        run.status.reason.as_deref().map(|reason| format!(" ({reason})")).unwrap_or_default();
    format!(
        "[Baton] This run was {}{reason} and now goes on. Whatever you had running was stopped, so \
         check where it got to.{} Continue with the task.",
        run.state(),
        never_ran(run)
    )
}

pub fn adopted(run: &Run, adopted: &Adopted) -> String {
    let (old, new) = (adopted.folder.display(), run.spec.workdir.display());
    let place = match run.spec.worktree {
        Some(_) => format!(
            " You now work in {new}, which has the files as they just were in {old}. Leave that \
             folder alone, and read every earlier path under it as the same path under the new one."
        ),
        None => String::new(),
    };
    format!(
        "[Baton] The person has handed this conversation over, and it goes on as {}.{place}",
        run.spec.id
    )
}

pub fn updated(Merged { update, conflicts, checks_again }: &Merged) -> String {
    let (name, commit) = (text::one_line(&update.name), update.commit.short());
    let is_for_pull_request = update.others.is_some() || update.round.is_some();
    let who = if is_for_pull_request { "Baton" } else { "The person" };
    let mut note = format!(
        "[Baton] {who} has had {name} ({commit}) merged into your branch. Whatever you had \
         running was stopped. Read files again before you rely on them.\n"
    );
    list(&mut note, "The merge stopped on conflicts in", conflicts.iter().cloned());
    if !conflicts.is_empty() {
        note.push_str("Resolve them so that both sides' work holds. Baton concludes the merge when you stop.\n");
    }
    note + if *checks_again { "" } else { "Then finish whatever is left of the task." }
}

pub fn restarted(cause: &str) -> String {
    format!(
        "[Baton] You were cut off ({cause}) and have been started again. Whatever you had running \
         was stopped, so check where it got to. Continue with the task."
    )
}

pub fn replaced(why: &str) -> String {
    format!("[Baton] You take over from an agent that can't go on: {why}. Its Session is ended.")
}

/// The fence is longer than any run of backticks inside, so that no line can end the block.
pub fn fenced(language: &str, content: &str) -> String {
    let longest = content.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", content.trim_end())
}

pub(super) fn never_ran(run: &Run) -> String {
    let line = |call| format!(" This call was still waiting for approval and did not run: {call}.");
    run.inbox.never_ran.iter().map(line).collect()
}

pub fn hand_back(run: &Run, summary: Option<&str>, account: &TakeoverReport) -> String {
    let mut note = format!(
        "[Baton] The person took this run over and has now handed it back. Whatever you had \
         running was stopped.{}\n",
        never_ran(run)
    );
    if let Some(summary) = summary {
        let _ = write!(note, "\nTheir summary:\n{}\n", quoted(summary));
    }
    match &account.work {
        None => note.push_str(
            "\nThis folder is not a git repository, so there is no list of their changes. Read \
             files again before you rely on them.\n",
        ),
        Some(work) => {
            if run.work.takeover.as_ref().is_some_and(|baseline| baseline.unsaved) {
                note.push_str(
                    "\nYour own last changes could not be committed before the take-over, so they \
                     are listed below among theirs.\n",
                );
            }
            describe(&mut note, work, "Commits since the take-over began");
        }
    }
    list(&mut note, "Facts that their changes made stale", account.stale.iter().cloned());
    note + "\nTheir changes stand: build on them and do not undo them. Continue with the task."
}

pub(super) fn describe(note: &mut String, work: &PersonsChanges, commits_title: &str) {
    if let Some(branch) = &work.switched_from {
        let branch = text::one_line(branch);
        let _ = writeln!(note, "\nThey worked on {branch}; that work is now on the run's branch.");
    }
    if work.files.is_empty() {
        note.push_str("\nThey changed no files.\n");
    }
    list(note, "Files that they changed", work.files.iter().map(file_line));
    list(note, commits_title, work.commits.iter().cloned());
    if !work.patch.is_empty() {
        let _ = write!(note, "\nTheir diff:\n{}\n", fenced("diff", &work.patch));
    }
    if let Some(command) = &work.whole {
        let _ = writeln!(note, "The diff is cut short; `{command}` shows all of it.");
    }
}

pub fn file_line(file: &FileChange) -> String {
    match &file.kind {
        ChangeKind::Added => format!("added {}", file.path),
        ChangeKind::Changed => format!("changed {}", file.path),
        ChangeKind::Renamed { from } => format!("renamed {from} to {}", file.path),
        ChangeKind::Deleted => format!("deleted {}", file.path),
    }
}

pub(super) fn list(note: &mut String, title: &str, lines: impl ExactSizeIterator<Item = String>) {
    let total = lines.len();
    if total > 0 {
        let _ = writeln!(note, "\n{title}:");
    }
    for line in lines.take(LISTED) {
        let _ = writeln!(note, "- {}", text::clip(&text::escaped(&line), 400));
    }
    if total > LISTED {
        let _ = writeln!(note, "- and {} more", total - LISTED);
    }
}
