//! Writes `tests/stored/format-N.db` for this build's format, from the two event lists beside it.
//! A ledger that has been released is never written again.

use std::error::Error;
use std::path::Path;

use baton_core::ids::StreamId;
use baton_core::record::Draft;
use baton_core::run::{self, Run};
use baton_core::task::{self, Summary, Task};
use baton_ledger::firings::{Fired, Outcome, Source};
use baton_ledger::{Append, FORMAT_VERSION, Ledger, Listing, TaskStore};
use serde::de::DeserializeOwned;

fn events<T: DeserializeOwned>(stem: &Path, kind: &str) -> Result<Vec<T>, Box<dyn Error>> {
    let lines = std::fs::read_to_string(stem.with_extension(format!("{kind}.jsonl")))?;
    let parse =
        |line| serde_json::from_str(line).map_err(|error| format!("{error} in {line}").into());
    lines.lines().map(parse).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let stem =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/stored/format-{FORMAT_VERSION}"));
    let (of_run, of_task) =
        (events::<run::Event>(&stem, "run")?, events::<task::Event>(&stem, "task")?);
    let Some(run::Event::Created(spec)) = of_run.first() else {
        return Err("a run begins with run.created".into());
    };
    std::fs::File::create_new(stem.with_extension("db"))?;
    let mut ledger = Ledger::open(&stem.with_extension("db"))?;

    let mut run = Run::new(StreamId(uuid::Uuid::new_v4()), (**spec).clone());
    let id = ledger.reserve_run(run.stream)?;
    of_run[1..].iter().for_each(|event| run.apply(event));
    let drafts = of_run.iter().map(run::Event::draft).collect::<Result<Vec<_>, _>>()?;
    ledger
        .append_run(Append { stream: run.stream, expected: 0, key: None, drafts: &drafts }, &run)?;

    let (mut task, mut drafts) = (Task::default(), Vec::new());
    for event in of_task {
        drafts.push(Draft { version: task::EVENT_VERSION, body: serde_json::to_string(&event)? });
        task.apply(ledger.now()?, event);
    }
    let append = Append { stream: spec.task, expected: 0, key: Some("stored"), drafts: &drafts };
    ledger.append_task(
        append,
        Listing { project: &spec.project.key, summary: &Summary::of(&task) },
    )?;

    let source = Source {
        project: spec.project.root.clone(),
        workflow: "nightly".into(),
        trigger: "schedule".into(),
    };
    let fired = Fired {
        trigger: serde_json::json!({ "type": "schedule" }),
        depth: 0,
        outcome: Outcome::Started { run: id },
    };
    Ok(ledger.advance(&source, &0, &[fired])?)
}
