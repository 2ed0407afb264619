//! A run's events, one at a time.

use baton::output::{BAD, BOLD, DIM, GOOD, WARN};
use baton_core::call::Level;
use baton_core::run::{
    CopyPurpose, Event, Holder, Item, Merged, MessageKind, Round, Run, Saved, State,
};
use baton_core::task::ProofWords;
use baton_core::text::{self, gist, one_line, visible};
use baton_ledger::LoggedEvent;
use baton_runs::history::{CallEnd, closing_words};
use jiff::tz::TimeZone;

use super::state;

/// How much of a command or a message one line shows, in characters.
const WIDTH: usize = 160;
/// A note often ends with the command that puts things right.
const NOTE_WIDTH: usize = 2_000;
/// Starts a further line of an event, under the end of its time.
const INDENT: &str = "\n         ";

/// The stored event, after its place and time.
pub fn json(logged: &LoggedEvent<'_>) -> String {
    let record = logged.record;
    let fields = record.body.strip_prefix('{').unwrap_or(record.body);
    format!(r#"{{"seq":{},"time":"{}",{fields}"#, record.position, record.time)
}

/// For `lk logs`. `None` for an event that is only bookkeeping.
pub fn log(logged: &LoggedEvent<'_>, seq: Option<u32>) -> Option<String> {
    let time = TimeZone::system().to_datetime(logged.record.time).strftime("%H:%M:%S");
    Some(format!("{DIM}{time}{DIM:#} {}", describe(logged, seq)?))
}

/// For `lk run`, which says in its own words how the run starts and ends.
pub fn progress(logged: &LoggedEvent<'_>, seq: Option<u32>) -> Option<String> {
    let said = matches!(
        logged.event,
        Event::Created(_) | Event::Queued(_) | Event::Started | Event::Ended(_)
    );
    log(logged, seq).filter(|_| !said)
}

fn describe(LoggedEvent { event, run, .. }: &LoggedEvent<'_>, seq: Option<u32>) -> Option<String> {
    let seq = seq.unwrap_or_default();
    Some(match event {
        Event::Created(spec) => format!("{BOLD}{}{BOLD:#}: {}", spec.id, gist(&spec.prompt, WIDTH)),
        Event::Queued(queued) => format!("queued: {}", queued.waits_for),
        Event::StartingPointChosen(start) => {
            let worktree = start.worktree.as_ref()?;
            format!("starting from {}, on branch {}", worktree.base.short(), worktree.branch)
        }
        Event::Started => "started".into(),
        Event::Resumed { .. } => "resumed".into(),
        Event::EngineChosen { engine } => format!("engine: {engine}"),
        Event::EngineSwitched { from, to, cause, .. } => {
            let cause = cause.as_ref().map(|cause| format!(": {}", one_line(cause)));
            format!("{WARN}switched{WARN:#} from {from} to {to}{}", cause.unwrap_or_default())
        }
        Event::ModelChanged(model) => format!("model: {}", one_line(&model.to_string())),
        Event::Paused { reason, .. } => {
            format!(
                "{}: {}{}",
                state(State::Paused),
                one_line(reason),
                super::run::resume_time(run)
            )
        }
        Event::AwaitingBackground { limit_ms } => {
            let limit = text::duration(std::time::Duration::from_millis(*limit_ms));
            format!("{DIM}waiting up to {limit} for the agent's background command{DIM:#}")
        }
        Event::SetupStarted { .. } => "setting the worktree up".into(),
        Event::Updated(Merged { update, conflicts, .. }) => {
            let files = Some(gist(&conflicts.join(", "), WIDTH)).filter(|files| !files.is_empty());
            let files = files.map(|files| format!("; {WARN}conflicts{WARN:#} in {files}"));
            let round = update.round.as_ref().map(|it| format!("{}{INDENT}", round(it, run)));
            format!(
                "{}merged {}{}",
                round.unwrap_or_default(),
                one_line(&update.name),
                files.unwrap_or_default()
            )
        }
        Event::CheckStarted { .. } => {
            format!("{BOLD}check{BOLD:#} {}", gist(&run.goal.as_ref()?.command, WIDTH))
        }
        Event::CheckFinished(_) | Event::BaselineTaken { observed: Some(_) } => {
            let goal = run.goal.as_ref()?;
            let last = goal.last.as_ref().or(goal.baseline.as_ref())?;
            let style = if last.flaw.is_none() { GOOD } else { BAD };
            let which = if goal.last.is_none() { "baseline" } else { "result" };
            format!("  {style}{which}:{style:#} {}", one_line(&last.result()))
        }
        Event::CopyStarted { purpose: CopyPurpose::Confirm } => {
            "confirming it on a fresh copy of the commit".into()
        }
        Event::CopyStarted { purpose: CopyPurpose::Baseline } => {
            "taking a new baseline on a copy of your files".into()
        }
        Event::CopyStarted { purpose: CopyPurpose::Commit } => {
            "running the check on a fresh copy of another commit".into()
        }
        Event::CommitChecked(check) => {
            let commit = check.checked.commit.short();
            match &check.failure {
                None => format!("  {GOOD}{commit} passes{GOOD:#}"),
                Some(why) => format!("  {BAD}{commit} does not pass:{BAD:#} {}", one_line(why)),
            }
        }
        Event::ConfirmFinished(_) => {
            format!("  {BAD}not confirmed:{BAD:#} {}", one_line(&run.goal.as_ref()?.refutation()?))
        }
        Event::Proved(proof) => {
            // It was current then, which says nothing about now.
            let (level, words) = (proof.level, ProofWords::new(&proof.report(true), "present"));
            let style = if words.is_good { GOOD } else { WARN };
            let details = words
                .details
                .iter()
                .map(|(label, text)| format!("\n           {label}: {}", gist(text, WIDTH)));
            format!(
                "  {style}proof: {level}{style:#}: {}{}",
                words.meaning,
                details.collect::<String>()
            )
        }
        Event::CheckChanged { command } => {
            format!("{BOLD}you{BOLD:#} changed the check to {}", gist(command, WIDTH))
        }
        Event::CheckDropped { cause } => {
            format!("  {BAD}the check did not run:{BAD:#} {}", one_line(cause))
        }
        Event::EngineRestarting { cause, .. } => {
            format!("{WARN}restarting{WARN:#}: {}", one_line(cause))
        }
        Event::AgentReplaced { why } => {
            format!("{WARN}a fresh agent takes over{WARN:#} from the Pack: {}", one_line(why))
        }
        Event::Ended(end) => {
            let unread = run.messages.unread_guidance();
            let unread = unread
                .map(|(_, it)| format!("{INDENT}{WARN}unread:{WARN:#} {}", gist(&it.text, WIDTH)));
            format!(
                "{}: {}{}",
                state(end.state.into()),
                one_line(&end.reason),
                unread.collect::<String>()
            )
        }
        Event::KeeperLost => format!("{BAD}the keeper died{BAD:#}"),
        Event::SessionLost { by } => {
            format!("{WARN}its Session was ended{WARN:#} by {}", one_line(by))
        }
        Event::ChangeClosed { refusal } => {
            format!("refused: {}", one_line(refusal.as_ref()?))
        }
        Event::Committed { by, saved, earlier } => commits(*by, earlier, saved),
        Event::TakeoverStarted(_) => format!("{WARN}take-over started{WARN:#}"),
        Event::TakeoverEnded { summary, files, .. } => {
            let summary = summary.as_ref().map(|summary| format!(": {}", gist(summary, WIDTH)));
            let files = run
                .spec
                .worktree
                .as_ref()
                .map(|_| format!(", {} changed", text::count(files.len(), "file")));
            format!(
                "{WARN}take-over ended{WARN:#}{}{}",
                files.unwrap_or_default(),
                summary.unwrap_or_default()
            )
        }
        Event::ConversationChanged { conversation } => {
            format!("now in conversation {conversation}")
        }
        Event::GateFailed { cause } => {
            format!("{WARN}the gate failed{WARN:#}: {}", one_line(cause))
        }
        Event::EngineRetrying { cause } => {
            format!("{WARN}retrying{WARN:#} after {}", one_line(cause))
        }
        Event::TurnChanged { turn: Holder::Person, .. } => format!("{DIM}your turn{DIM:#}"),
        Event::MessageQueued(message)
            if matches!(message.kind, MessageKind::FollowUp | MessageKind::Guidance) =>
        {
            format!("{BOLD}you:{BOLD:#} {}", gist(&message.text, WIDTH))
        }
        Event::MessageQueued(message) if message.kind == MessageKind::Feedback => {
            format!("{BOLD}feedback:{BOLD:#} {}", gist(&message.text, WIDTH))
        }
        Event::MessagesDelivered { .. } => {
            let mut read = run.messages.guidance_just_read.iter();
            let guidance = read.rfind(|it| it.kind == MessageKind::Guidance)?;
            format!("{DIM}the agent has read: {}{DIM:#}", gist(&guidance.text, WIDTH))
        }
        Event::MessageWithdrawn { text, by_person, .. } => {
            let what = if *by_person { "you withdrew" } else { "unread, and never sent" };
            format!("{WARN}{what}:{WARN:#} {}", gist(text, WIDTH))
        }
        Event::PersonTyped { text, .. } => format!("{BOLD}you:{BOLD:#} {}", gist(text, WIDTH)),
        Event::AgentSaid { text } => {
            format!("{BOLD}agent:{BOLD:#} {}", visible(text.trim()).replace('\n', "\n           "))
        }
        Event::ToolCalled { tool, subject, subagent, ruling, .. } => {
            let who = if subagent.is_some() { "subagent " } else { "" };
            let refused = (ruling.level == Level::Deny).then(|| {
                let rule = ruling.rule.as_ref().map_or("the default level", |rule| &rule.0);
                format!(" {BAD}refused by {}{BAD:#}", one_line(rule))
            });
            format!(
                "{who}{BOLD}{}{BOLD:#} {}{} {DIM}[{}, {} tokens]{DIM:#}",
                one_line(&tool.0),
                gist(&subject.replace(&format!("{}/", run.spec.workdir.display()), ""), WIDTH),
                refused.unwrap_or_default(),
                text::duration(run.usage.active()),
                run.usage.tokens,
            )
        }
        Event::ToolFinished { ok, outcome, .. } => {
            format!("{DIM}  {}{DIM:#}", CallEnd { ok: *ok, outcome: *outcome }.words()?)
        }
        Event::CarriedOut { ok, .. } => {
            format!(
                "the keeper carried the call out; it {}",
                if *ok { "succeeded" } else { "failed" }
            )
        }
        Event::ItemOpened(Item::Notified { .. }) => return None,
        Event::ItemOpened(item) if item.blocks() => {
            let kind = item.kind();
            format!(
                "{WARN}waiting for you{WARN:#} ({kind} {seq}): {}",
                kind.how_to_answer(seq, item.answer_count())
            )
        }
        Event::ItemOpened(note) => format!("{WARN}note {seq}:{WARN:#} {}", note.line(NOTE_WIDTH)),
        Event::AnswerOffered { .. } => format!("item {seq}: your answer went to the pane"),
        Event::ItemClosed { closing, .. } => {
            format!("item {seq} {}", closing_words(closing, WIDTH))
        }
        Event::ReviewSent { .. } => "you sent comments on its changes".into(),
        Event::Landed { commit, .. } => format!("{GOOD}landed{GOOD:#} as {}", commit.short()),
        Event::PullRequestFollowed { .. } => "following its pull request".into(),
        Event::PullRequestUnfollowed => "no longer following its pull request".into(),
        Event::PullRequestPushed(push) => {
            let branch = &run.pull_request.target.as_ref()?.branch;
            format!("pushed {} to {}", push.commit.short(), one_line(branch))
        }
        Event::PullRequestSeen(link) => {
            format!("{BOLD}pull request{BOLD:#} {}", one_line(&link.to_string()))
        }
        Event::RoundStarted(started) => round(started, run),
        Event::Limited => format!("limited to {}", one_line(&run.spec.tool_limits()?.to_string())),
        Event::SafeOutputFinished { effect, skipped: None } => format!("{effect}: done"),
        Event::SafeOutputFinished { effect, skipped: Some(why) } => {
            format!("{effect}: not done, since {}", gist(why, NOTE_WIDTH))
        }
        Event::Closing
        | Event::SafeOutputJudged { .. }
        | Event::LabelsPlanned { .. }
        | Event::PullRequestPlanned(_)
        | Event::PullRequestPushing(_)
        | Event::PullRequestDescribed { .. }
        | Event::FeedbackSkipped { .. }
        | Event::PullRequestUpdated
        | Event::PullRequestProblem { .. }
        | Event::GoalMet
        | Event::BaselineTaken { observed: None }
        | Event::CopyRemoved
        | Event::CheckJudged
        | Event::Pushed { .. }
        | Event::TaskUnreachable { .. }
        | Event::ChangeRequested(_)
        | Event::EngineStarted { .. }
        | Event::EngineExited { .. }
        | Event::EngineUnavailable { .. }
        | Event::ConversationLost
        | Event::Briefed
        | Event::GateWeakened { .. }
        | Event::TurnChanged { .. }
        | Event::MessageQueued(_)
        | Event::CheckpointFailed
        | Event::OutputEmitted { .. }
        | Event::UsageRecorded(_)
        | Event::KeeperAlive
        | Event::TaskSynced { .. } => return None,
    })
}

fn round(round: &Round, run: &Run) -> String {
    format!("{BOLD}round {}{BOLD:#}: {}", run.pull_request.rounds, one_line(&round.cause))
}

fn commits(by: Holder, earlier: &[Saved], last: &Saved) -> String {
    let whose = if by == Holder::Person { "your " } else { "" };
    let line = |kind, it: &Saved| {
        format!("{whose}{kind} {}: {}", it.commit.short(), one_line(&it.subject))
    };
    let earlier = earlier.iter().map(|saved| line("commit", saved) + INDENT);
    earlier.chain([line("checkpoint commit", last)]).collect()
}
