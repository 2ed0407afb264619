//! Ledgers that releases wrote. `examples/stored_ledger.rs` writes one for a new format.

use std::path::{Path, PathBuf};

use baton_core::{run, task};
use baton_ledger::{FORMAT_VERSION, Ledger};
use baton_testkit::{Scene, Value, json};
use serde::Serialize;
use serde::de::DeserializeOwned;

fn stored(format: u32, extension: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/stored/format-{format}.{extension}"))
}

fn written(format: u32, kind: &str) -> Vec<Value> {
    let lines = std::fs::read_to_string(stored(format, &format!("{kind}.jsonl"))).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Fields may be added, at any depth, and none may go or change.
fn keeps(now: &Value, before: &Value) -> bool {
    match before.as_object() {
        Some(fields) => fields.iter().all(|(name, value)| keeps(&now[name], value)),
        None => now == before,
    }
}

fn check_types<Event: Serialize + DeserializeOwned>(kind: &str) {
    let mut events: Vec<Value> =
        (1..=FORMAT_VERSION).flat_map(|format| written(format, kind)).collect();
    if kind == "run" {
        // Types that came later, and needed no new format.
        events.extend(written(1, "added.run"));
    }
    for event in &events {
        assert!(keeps(&json!(Event::deserialize(event).unwrap()), event), "{event}");
    }
    // The complaint about an unknown type lists the known ones.
    let complaint = Event::deserialize(json!({ "type": "" })).err().unwrap().to_string();
    let known: Vec<&str> = complaint.split('`').filter(|word| word.contains('.')).collect();
    assert!(known.len() > 10, "{complaint}");
    for name in known {
        assert!(events.iter().any(|event| event["type"] == name), "no stored ledger has a {name}");
    }
}

#[test]
fn the_stored_ledgers_hold_every_type_of_event_and_no_field_of_one_is_dropped() {
    check_types::<run::Event>("run");
    check_types::<task::Event>("task");
}

#[test]
fn each_formats_ledger_opens_whole_and_verifies() {
    for format in 1..=FORMAT_VERSION {
        let scene = Scene::new();
        let path = scene.state().join("ledger.db");
        scene.write(&path, std::fs::read(stored(format, "db")).unwrap());
        // The Task's project is outside its hash.
        let key = format!("git:{}", scene.path(".git").display());
        rusqlite::Connection::open(&path)
            .unwrap()
            .execute("UPDATE task_numbers SET project = ?1", [key])
            .unwrap();

        assert_eq!(scene.lk(["runs", "--json"]).json()[0]["deliverable"], "Dates parse.");
        assert_eq!(scene.lk(["inbox", "--json"]).json()[1]["summary"], "Look at b.rs.");
        scene.lk(["doctor"]).ok().says("1 run verified");
        let (logged, events) =
            (scene.lk(["logs", "dates", "--json"]).ok().json_lines(), written(format, "run"));
        assert!(
            logged.len() == events.len()
                && logged.iter().zip(&events).all(|(now, then)| keeps(now, then))
        );
        scene.memprove(["ledger", "verify"]).ok();
        let pack = scene.memprove(["pack", "--task", "1", "--json"]).json();
        assert_eq!(
            (&pack["integrity"], &pack["sessions"][1]["state"]),
            (&json!("ok"), &json!("abandoned"))
        );
        assert!(pack["statements"].to_string().contains("Dates and times parse"));
        let firings =
            Ledger::open(&path).unwrap().firings(Path::new("/srv/shop"), "nightly", 9).unwrap();
        assert_eq!(firings[0].fired.outcome.to_string(), "started run_000001");
    }
}
