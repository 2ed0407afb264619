//! What `memprove` prints over one Session.

use insta::assert_snapshot;

use super::{output, project};
use crate::tasks::by;

#[test]
fn a_session_as_text() {
    let scene = project();
    let memprove = |line| output(by(&scene, "ada", line));

    assert_snapshot!(memprove("begin --new-task Dates"), @r#"
    Began Session 1 of Task 1「Dates」as agent「ada」(orchestrator). Its id is [UUID].
    --- exit 0
    "#);
    assert_snapshot!(memprove("run -- sh test.sh"), @r#"
    test result: ok. 3 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in [DURATION]
    --- stderr
    memprove: Recorded Evidence r1「sh test.sh」3 tests passed. Cite it with `memprove checkpoint create --fact TEXT --evidence r1`.
    --- exit 0
    "#);
    assert_snapshot!(memprove("checkpoint create --fact parses --evidence last --next zones"), @r#"
    Recorded on Task 1:
    fact #1 [verified]「parses」from Session 1; r1「sh test.sh」3 tests passed
    next action #2 [unconfirmed]「zones」from Session 1
    --- exit 0
    "#);
    assert_snapshot!(memprove("pack"), @r#"
    memprove keeps the record of this project's Task 1. Its Pack follows.
    You are agent「ada」(orchestrator). The current UTC time is [TIME].
    You hold Session 1 (id [UUID]): do not `begin` again, and finish with the tool `end` (or `memprove end`).
    Only `memprove run -- COMMAND` in the shell makes Evidence (r1, r2, …), so run tests through it. Record with the memprove MCP tools: `checkpoint` after each step, and `decide` for a choice. Without those tools, use `memprove checkpoint create --fact TEXT --evidence last --open TEXT --next TEXT` and `memprove decide TEXT`. A subagent begins its own Session with its own `agent_name` and the `agent_role` sub_agent (`--agent-name`, `--agent-role`), and gives that name on each call.
    In an unattended takeover, end another's open Session as abandoned only when all three hold: (a) its agent is not you; (b) it looks gone: its last write is more than 15 minutes old, or the Session that dispatched it has ended, or the operator's prompt says the previous run is gone; (c) it is not your own parent. If a person is with you, ask them instead.
    If a call is denied (permission_denied), report it and do not work around it.
    Under the unattended takeover rule, this session records each Session it leaves open as an open item 「another Session (Session k) may still be working, not ended」 in its first checkpoint.

    Pack of Task 1「Dates」(open)
    Ledger: ok. Quoted text is what somebody recorded; only a verified fact is proved.
    Next action: #2 [unconfirmed]「zones」from Session 1

    Sessions: 1 (1 open)
    Session 1: not ended; began at [TIME]; last wrote to the ledger at [TIME]; agent「ada」(orchestrator); it is yours

    Latest Evidence, by command:
    r1「sh test.sh」on the present content: 3 tests passed

    Facts whose command passed on the present content:
    #1 [verified]「parses」from Session 1; r1「sh test.sh」3 tests passed
    --- exit 0
    "#);
    assert_snapshot!(memprove("end"), @r#"
    Ended Session 1 of Task 1.
    --- exit 0
    "#);
    assert_snapshot!(memprove("pack --task 9"), @r#"
    --- stderr
    error: this project has no Task 9
    hint: `memprove task list` lists its Tasks
    --- exit 1
    "#);
    assert_snapshot!(memprove("begin --unknown"), @r#"
    --- stderr
    error: unexpected argument '--unknown' found

    Usage: memprove begin [OPTIONS]

    For more information, try '--help'.
    --- exit 2
    "#);
}

#[test]
fn a_session_as_json() {
    let scene = project();
    let memprove = |line| output(by(&scene, "ada", line));

    assert_snapshot!(memprove("begin --json --new-task Dates"), @r#"
    {
      "task": 1,
      "session": 1,
      "session_id": "[UUID]",
      "abandoned": [],
      "left_open": []
    }
    --- exit 0
    "#);
    assert_snapshot!(memprove("run --json -- sh test.sh"), @r#"
    test result: ok. 3 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in [DURATION]
    {
      "task": 1,
      "evidence": "r1",
      "passed": true,
      "tests": {
        "format": "cargo",
        "passed": 3,
        "failed": 0,
        "skipped": 0
      }
    }
    --- exit 0
    "#);
    assert_snapshot!(memprove("checkpoint create --json --fact parses --evidence last"), @r#"
    {
      "task": 1,
      "statements": [
        {
          "number": 1,
          "kind": "fact",
          "text": "parses",
          "verdict": "verified",
          "session": 1,
          "rationale": null,
          "evidence": [
            {
              "label": "r1",
              "command": "sh test.sh",
              "scope": [],
              "tests": {
                "format": "cargo",
                "passed": 3,
                "failed": 0,
                "skipped": 0
              }
            }
          ],
          "changed": null,
          "passed_again": false,
          "overruled_by": null,
          "retired": null
        }
      ]
    }
    --- exit 0
    "#);
    assert_snapshot!(memprove("pack --json"), @r#"
    {
      "task": 1,
      "id": "[UUID]",
      "title": "Dates",
      "goal": null,
      "state": "open",
      "checked_by_run": false,
      "proof": null,
      "integrity": "ok",
      "sessions": [
        {
          "number": 1,
          "id": "[UUID]",
          "agent": "ada",
          "role": "orchestrator",
          "parent": null,
          "state": "open",
          "began_at": "[TIME]",
          "last_write_at": "[TIME]",
          "ended_at": null,
          "ended_by": null,
          "reason": null
        }
      ],
      "statements": [
        {
          "number": 1,
          "kind": "fact",
          "text": "parses",
          "verdict": "verified",
          "session": 1,
          "rationale": null,
          "evidence": [
            {
              "label": "r1",
              "command": "sh test.sh",
              "scope": [],
              "tests": {
                "format": "cargo",
                "passed": 3,
                "failed": 0,
                "skipped": 0
              }
            }
          ],
          "changed": null,
          "passed_again": false,
          "overruled_by": null,
          "retired": null
        }
      ],
      "opening": "memprove keeps the record of this project's Task 1. Its Pack follows.\nYou are agent「ada」(orchestrator). The current UTC time is [TIME].\nYou hold Session 1 (id [UUID]): do not `begin` again, and finish with the tool `end` (or `memprove end`).\nOnly `memprove run -- COMMAND` in the shell makes Evidence (r1, r2, …), so run tests through it. Record with the memprove MCP tools: `checkpoint` after each step, and `decide` for a choice. Without those tools, use `memprove checkpoint create --fact TEXT --evidence last --open TEXT --next TEXT` and `memprove decide TEXT`. A subagent begins its own Session with its own `agent_name` and the `agent_role` sub_agent (`--agent-name`, `--agent-role`), and gives that name on each call.\nIn an unattended takeover, end another's open Session as abandoned only when all three hold: (a) its agent is not you; (b) it looks gone: its last write is more than 15 minutes old, or the Session that dispatched it has ended, or the operator's prompt says the previous run is gone; (c) it is not your own parent. If a person is with you, ask them instead.\nIf a call is denied (permission_denied), report it and do not work around it.\nUnder the unattended takeover rule, this session records each Session it leaves open as an open item 「another Session (Session k) may still be working, not ended」 in its first checkpoint.",
      "pack": "Pack of Task 1「Dates」(open)\nLedger: ok. Quoted text is what somebody recorded; only a verified fact is proved.\nNext action: none recorded\n\nSessions: 1 (1 open)\nSession 1: not ended; began at [TIME]; last wrote to the ledger at [TIME]; agent「ada」(orchestrator); it is yours\n\nLatest Evidence, by command:\nr1「sh test.sh」on the present content: 3 tests passed\n\nFacts whose command passed on the present content:\n#1 [verified]「parses」from Session 1; r1「sh test.sh」3 tests passed"
    }
    --- exit 0
    "#);
    assert_snapshot!(memprove("end --json"), @r#"
    {
      "task": 1,
      "session": 1,
      "state": "ended"
    }
    --- exit 0
    "#);
    assert_snapshot!(memprove("pack --json --task 9"), @r#"
    --- stderr
    error: this project has no Task 9
    hint: `memprove task list` lists its Tasks
    --- exit 1
    "#);
}
