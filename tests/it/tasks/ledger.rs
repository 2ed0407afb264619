//! Tampering through real SQL, and moving Tasks between ledgers.

use super::*;

const FIRST: &str = "stream = (SELECT stream FROM task_numbers WHERE number = 1)";

#[test]
fn any_edit_of_a_stream_makes_that_task_tampered_and_no_other() {
    let swap = "UPDATE events SET position = -3 WHERE position = 3 AND FIRST;
                UPDATE events SET position = 3 WHERE position = 4 AND FIRST;
                UPDATE events SET position = 4 WHERE position = -3 AND FIRST";
    for edit in [
        "UPDATE events SET body = replace(body, 'works', 'flies') WHERE FIRST",
        "UPDATE events SET body = 'no JSON' WHERE position = 2 AND FIRST",
        "UPDATE events SET time_ms = time_ms - 3600000 WHERE FIRST",
        "UPDATE events SET version = 2 WHERE position = 3 AND FIRST",
        "UPDATE events SET hash = x'00' WHERE position = 1 AND FIRST",
        "DELETE FROM events WHERE position = 4 AND FIRST",
        "DELETE FROM events WHERE position = (SELECT max(position) FROM events) AND FIRST",
        "DELETE FROM events WHERE FIRST",
        "DELETE FROM streams WHERE id = (SELECT stream FROM task_numbers WHERE number = 1)",
        swap,
    ] {
        let scene = with_fact();
        by(&scene, "a", "checkpoint create --next more").ok();
        by(&scene, "b", "begin --new-task Other").ok();
        sql(&scene, &edit.replace("FIRST", FIRST));

        assert_eq!(pack(&scene)["integrity"], "tampered", "{edit}");
        assert!(verdicts(&scene).iter().all(|verdict| verdict == "tampered"), "{edit}");
        by(&scene, "c", "ledger verify").run().exits(5).says("Task 1: tampered");
        by(&scene, "c", "begin --task 1").run().exits(1).says("tampered");
        by(&scene, "c", "ledger verify --task 2").ok();
    }
}

#[test]
fn a_tampered_task_can_be_put_away_and_stays_tampered() {
    let scene = with_fact();
    sql(&scene, "DELETE FROM events WHERE position = (SELECT max(position) FROM events)");
    by(&scene, "a", "checkpoint create --next x").run().exits(1).says("tampered");
    by(&scene, "a", "task close --reason tampered").ok();
    by(&scene, "a", "begin --new-task Again").ok();
    by(&scene, "a", "pack").ok().says("Pack of Task 2");
    assert_eq!(pack(&scene)["integrity"], "tampered");
}

#[test]
fn summaries_decide_nothing_and_are_rebuilt() {
    let scene = with_fact();
    let listed = by(&scene, "a", "task list --json").json();
    for damage in [
        "DELETE FROM task_summaries",
        "UPDATE task_summaries SET summary = replace(summary, 'Dates', 'Lies'), active = 0",
    ] {
        sql(&scene, damage);
        assert_eq!(
            (&pack(&scene)["title"], verdicts(&scene)),
            (&"Dates".into(), vec!["verified".to_owned()])
        );
        by(&scene, "a", "ledger verify").ok();
        assert_eq!(by(&scene, "a", "task list --json").json(), listed);
    }
}

#[test]
fn an_export_carries_a_task_to_another_machine_and_back() {
    let (here, there) = (with_fact(), project());
    let carry = |from, to| by(to, "x", "ledger import -").stdin(export(from)).run();
    there.write("../saved.jsonl", format!("\u{feff}{}\r\n", export(&here).replace('\n', "\r\n")));

    by(&there, "b", "ledger import ../saved.jsonl").ok();
    carry(&here, &there).ok().says("0 new events");
    assert_eq!(export(&there), export(&here));
    assert_eq!(verdicts(&there), ["verified"]);

    by(&there, "b", "begin --takeover --previous-run-gone").ok();
    carry(&here, &there).ok().says("0 new events");
    carry(&there, &here).ok().says("2 new events");
    assert_eq!(sessions(&here), ["a abandoned b", "b open null"]);

    by(&here, "c", "begin").ok();
    by(&there, "b", "end").ok();
    carry(&there, &here).exits(1).says("differ at event");
}

#[test]
fn any_character_survives_json_and_an_export() {
    let (here, there) = (begun(), project());
    let text: String = ('\u{1}'..='\u{a0}').chain(['\u{2028}', '\u{feff}', '.']).collect();
    by(&here, "a", "checkpoint create --open").arg(text).ok();
    assert!(by(&here, "a", "pack --json").json().to_string().contains("~\u{7f}"));
    by(&there, "b", "ledger import -").stdin(export(&here)).ok();
}

#[test]
fn an_imported_task_stays_this_worktrees_before_anybody_begins_here() {
    let (here, there) = (begun(), project());
    by(&there, "b", "ledger import -").stdin(export(&here)).ok();
    for line in ["ledger verify", "session end 1 --abandoned --reason gone", "begin"] {
        by(&there, "b", line).ok();
    }
}

#[test]
fn a_damaged_export_imports_nothing() {
    let (here, there) = (with_fact(), project());
    by(&here, "b", "begin --new-task Second").ok();
    let whole = export(&here);
    let first_lines = |count| whole.lines().take(count).collect::<Vec<_>>().join("\n");
    let count = whole.lines().count();
    for (damaged, why) in [
        (whole.replace("Second", "Forged"), "Task 2 of the export is tampered"),
        (first_lines(count - 1), "not a whole export"),
        (first_lines(count - 3), "not a whole export"),
        (String::new(), "not a whole export"),
        (whole.replace("\"format\":1", "\"format\":2"), "upgrade"),
        ("hello".into(), "line 1"),
    ] {
        by(&there, "x", "ledger import -").stdin(damaged).run().exits(1).says(why);
    }
    by(&there, "x", "task list").ok().says("no Task yet");
}

#[test]
fn secrets_that_were_stored_unmasked_are_shown_masked_and_exported_as_they_are() {
    use baton_core::record::{Draft, Head, Record};
    use baton_testkit::json;

    let (id, session) = (uuid::Uuid::new_v4(), uuid::Uuid::new_v4());
    let check = "API_TOKEN=t0ken-t0ken true";
    let observed = json!({
        "invocation": { "command": ["sh", "-c", check] },
        "content": "0".repeat(40),
        "outcome": { "exit": { "code": 0 }, "duration_ms": 1, "tail": "using t0ken-t0ken" },
    });
    let mut lines = vec![json!({ "line": "export", "format": 1, "tasks": 1 })];
    let mut head = Head::default();
    for event in [
        json!({ "type": "task.opened", "title": format!("Pass {check}"), "worktree": "/w" }),
        json!({ "type": "task.check_set", "command": check }),
        json!({ "type": "evidence.recorded", "session": session, "observed": observed }),
        json!({ "type": "guidance.given", "text": "Keep t0ken-t0ken" }),
    ] {
        let draft = Draft { version: 1, body: event.to_string() };
        let record =
            Record::after(baton_core::ids::StreamId(id), head, jiff::Timestamp::UNIX_EPOCH, &draft);
        let Record { position, time, version, body, previous, hash } = record;
        lines.push(json!({
            "line": "event", "position": position, "time": time, "version": version, "body": body,
            "previous": previous, "hash": hash,
        }));
        head = record.head();
    }
    lines.push(json!({ "line": "task", "id": id, "number": 1, "head": head }));
    let scene = project();
    let file: String = lines.iter().map(|line| format!("{line}\n")).collect();

    by(&scene, "a", "ledger import -").stdin(file).ok();

    assert_eq!(by(&scene, "a", "ledger export").ok().json_lines(), lines);
    for line in ["pack", "pack --json", "task list", "task list --json", "evidence r1"] {
        let shown = by(&scene, "a", line).ok().says("API_TOKEN=[masked] true").stdout;
        assert!(!shown.contains("t0ken"), "{line}: {shown}");
    }
    // The masked check is still the command that completes the Task.
    by(&scene, "a", "begin").ok();
    by(&scene, "a", &format!("run -- env {check}")).ok();
    by(&scene, "a", "task complete").ok();
}
