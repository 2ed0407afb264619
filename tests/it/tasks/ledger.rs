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
