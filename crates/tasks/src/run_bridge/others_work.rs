//! What others have recorded in a Task since a run's agent last held a Session on it.

use baton_core::failure::Failure;
use baton_core::ids::SessionId;
use baton_core::run::Run;
use baton_core::task::{Event, Retired, Session, Statement, Task, quote};
use baton_core::text::clip;
use baton_ledger::TaskStore;

use crate::loading::load;

/// How much of a statement or a command a line shows, in characters.
const WIDTH: usize = 200;

/// Each is one line for the agent.
#[derive(Default)]
pub struct TaskChanges {
    pub sessions: Vec<String>,
    /// The statements come last.
    pub changes: Vec<String>,
}

pub fn task_changes(store: &mut dyn TaskStore, run: &Run) -> Result<TaskChanges, Failure> {
    let Some(before) = when_agent_left(store, run)? else { return Ok(TaskChanges::default()) };
    let now = load(store, run.spec.task)?;
    let has_worked = |session: &&Session| {
        let earlier = before.sessions.get(session.id);
        !run.spec.is_own_agent(session.agent.name.as_ref())
            && earlier.is_none_or(|earlier| earlier.last_write != session.last_write)
    };
    let sessions = now.sessions.all().iter().filter(has_worked).map(|session| {
        let state = if session.is_open() { "not ended" } else { "ended" };
        format!("{}: {}, {state}", session.number, session.agent)
    });

    let mut changes = Vec::new();
    for evidence in now.evidence.all().iter().skip(before.evidence.all().len()) {
        let command = quote(&clip(&evidence.invocation.line(), WIDTH));
        changes.push(format!("Evidence {}{command}: {}", evidence.number, evidence.result()));
    }
    changes.extend(now.statements.iter().filter_map(|it| change(it, before.statement(it.number))));
    let is_elsewhere = |commit| run.work.last_commit.as_ref() != Some(commit);
    if let Some((commit, _)) = &now.commit
        && now.commit != before.commit
        && is_elsewhere(commit)
    {
        changes.push(format!("another run has made the checkpoint commit {}", commit.short()));
    }
    if now.state != before.state {
        changes.push(format!("the Task is now {}", now.state));
    }
    Ok(TaskChanges { sessions: sessions.collect(), changes })
}

fn change(now: &Statement, before: Option<&Statement>) -> Option<String> {
    let what = match (before, &now.retired) {
        (None, None) => "is new".into(),
        (Some(before), None) if before.evidence != now.evidence => "has new Evidence".into(),
        (Some(Statement { retired: None, .. }), Some(how)) if *how != Retired::Lapsed => {
            format!("was {how}")
        }
        _ => return None,
    };
    Some(format!("{} {} {}{what}", now.kind, now.number, quote(&clip(&now.text, WIDTH))))
}

/// The Task as it was when the last Session of the run's agent ended, if one has.
fn when_agent_left(store: &mut dyn TaskStore, run: &Run) -> Result<Option<Task>, Failure> {
    let (mut events, mut own, mut left) = (Vec::new(), Vec::<SessionId>::new(), None);
    store.read_task(run.spec.task, &mut |record| {
        let Ok(event) = serde_json::from_str(record.body) else { return };
        match &event {
            Event::SessionBegan { session, agent, .. }
                if run.spec.is_own_agent(agent.name.as_ref()) =>
            {
                own.push(*session);
            }
            Event::SessionEnded { session, .. } if own.contains(session) => {
                left = Some(events.len() + 1);
            }
            _ => {}
        }
        events.push((record.time, event));
    })?;
    Ok(left.map(|count| {
        let mut task = Task::default();
        events.into_iter().take(count).for_each(|(time, event)| task.apply(time, event));
        task
    }))
}
