//! What `lk` prints with `--json` over the life of a run.

use insta::assert_snapshot;

use super::{first_run, scene};
use crate::output::output;
use crate::runs::support::Run;

#[test]
fn a_run_as_json() {
    let scene = scene();
    let lk = |line: &str| output(scene.sh(&format!("lk {line} --json")));

    Run::start_with(&scene, "Write notes.", &["--until", "sh test.sh"]);
    let item = first_run(&scene).wait_for_item("approval");
    assert_snapshot!(lk("status"), @r#"
    {
      "inbox": [
        {
          "kind": "approval",
          "opened": "[TIME]",
          "run": "run_000001",
          "seq": 1,
          "summary": "bash: touch notes.txt && echo hello > notes.txt"
        }
      ],
      "runs": [
        {
          "base": "[HASH]",
          "branch": "loopkeep/run_000001",
          "budget": {
            "cost_usd": null,
            "steps": null,
            "time_ms": null,
            "tokens": null
          },
          "builds_on": null,
          "check": {
            "baseline": "3 tests passed",
            "changed_test_files": [],
            "command": "sh test.sh",
            "passed": true,
            "result": "3 tests passed"
          },
          "conversation": "[UUID]",
          "created_at": "[TIME]",
          "deliverable": null,
          "due_safe_outputs": [],
          "effort": null,
          "engine": "claude",
          "fallback": null,
          "floor": "kernel",
          "follows_pull_request": false,
          "id": "run_000001",
          "keeper_pid": [NUMBER],
          "landed": null,
          "last_message": null,
          "mode": "headless",
          "model": null,
          "name": "run_000001",
          "output": null,
          "pane": null,
          "project": "[SCENE]/project",
          "proof": null,
          "pull_request": null,
          "queued_for": null,
          "reason": null,
          "resume_at": null,
          "state": "waiting",
          "task": 1,
          "task_id": "[UUID]",
          "title": "Write notes.",
          "turn": "agent",
          "unread_guidance": [],
          "unshared": null,
          "updated_at": "[TIME]",
          "usage": {
            "active_ms": [NUMBER],
            "cost_usd": 0.0,
            "steps": 1,
            "tokens": 1201
          },
          "workdir": "[SCENE]/home/.local/share/baton/worktrees/project-[HASH]/run_000001",
          "workflow": null,
          "working": false
        }
      ]
    }
    --- exit 0
    "#);
    assert_snapshot!(lk("inbox"), @r#"
    [
      {
        "seq": 1,
        "run": "run_000001",
        "opened": "[TIME]",
        "kind": "approval",
        "summary": "bash: touch notes.txt && echo hello > notes.txt"
      }
    ]
    --- exit 0
    "#);
    scene.lk(["approve", &item]).ok();
    first_run(&scene).leaves_no_process();
    assert_snapshot!(lk("wait 1"), @r#"
    {
      "id": "run_000001",
      "name": "run_000001",
      "title": "Write notes.",
      "state": "completed",
      "reason": "its check passed",
      "queued_for": null,
      "builds_on": null,
      "resume_at": null,
      "mode": "headless",
      "engine": "claude",
      "fallback": null,
      "model": null,
      "effort": null,
      "workflow": null,
      "check": {
        "command": "sh test.sh",
        "baseline": "3 tests passed",
        "result": "3 tests passed",
        "passed": true,
        "changed_test_files": []
      },
      "proof": {
        "level": "confirmed",
        "current": true,
        "new_tests": null,
        "new_test_counts": null,
        "commit": "[HASH]",
        "reason": null,
        "test_changes": null,
        "lent": []
      },
      "turn": null,
      "working": false,
      "task": 1,
      "task_id": "[UUID]",
      "project": "[SCENE]/project",
      "workdir": "[SCENE]/home/.local/share/baton/worktrees/project-[HASH]/run_000001",
      "branch": "loopkeep/run_000001",
      "base": "[HASH]",
      "conversation": "[UUID]",
      "pane": null,
      "floor": "kernel",
      "deliverable": "The notes are written.",
      "output": "The notes are written.",
      "last_message": "Done.",
      "unread_guidance": [],
      "landed": null,
      "pull_request": null,
      "follows_pull_request": false,
      "due_safe_outputs": [],
      "unshared": null,
      "usage": {
        "active_ms": [NUMBER],
        "steps": 2,
        "tokens": 3840,
        "cost_usd": 0.0192
      },
      "budget": {
        "time_ms": null,
        "steps": null,
        "tokens": null,
        "cost_usd": null
      },
      "keeper_pid": null,
      "created_at": "[TIME]",
      "updated_at": "[TIME]"
    }
    --- exit 0
    "#);
    assert_snapshot!(lk("runs"), @r#"
    [
      {
        "id": "run_000001",
        "name": "run_000001",
        "title": "Write notes.",
        "state": "completed",
        "reason": "its check passed",
        "queued_for": null,
        "builds_on": null,
        "resume_at": null,
        "mode": "headless",
        "engine": "claude",
        "fallback": null,
        "model": null,
        "effort": null,
        "workflow": null,
        "check": {
          "command": "sh test.sh",
          "baseline": "3 tests passed",
          "result": "3 tests passed",
          "passed": true,
          "changed_test_files": []
        },
        "proof": {
          "level": "confirmed",
          "current": true,
          "new_tests": null,
          "new_test_counts": null,
          "commit": "[HASH]",
          "reason": null,
          "test_changes": null,
          "lent": []
        },
        "turn": null,
        "working": false,
        "task": 1,
        "task_id": "[UUID]",
        "project": "[SCENE]/project",
        "workdir": "[SCENE]/home/.local/share/baton/worktrees/project-[HASH]/run_000001",
        "branch": "loopkeep/run_000001",
        "base": "[HASH]",
        "conversation": "[UUID]",
        "pane": null,
        "floor": "kernel",
        "deliverable": "The notes are written.",
        "output": "The notes are written.",
        "last_message": "Done.",
        "unread_guidance": [],
        "landed": null,
        "pull_request": null,
        "follows_pull_request": false,
        "due_safe_outputs": [],
        "unshared": null,
        "usage": {
          "active_ms": [NUMBER],
          "steps": 2,
          "tokens": 3840,
          "cost_usd": 0.0192
        },
        "budget": {
          "time_ms": null,
          "steps": null,
          "tokens": null,
          "cost_usd": null
        },
        "keeper_pid": null,
        "created_at": "[TIME]",
        "updated_at": "[TIME]"
      }
    ]
    --- exit 0
    "#);
    assert_snapshot!(lk("show 1"), @r#"
    {
      "id": "run_000001",
      "name": "run_000001",
      "title": "Write notes.",
      "state": "completed",
      "reason": "its check passed",
      "queued_for": null,
      "builds_on": null,
      "resume_at": null,
      "mode": "headless",
      "engine": "claude",
      "fallback": null,
      "model": null,
      "effort": null,
      "workflow": null,
      "check": {
        "command": "sh test.sh",
        "baseline": "3 tests passed",
        "result": "3 tests passed",
        "passed": true,
        "changed_test_files": []
      },
      "proof": {
        "level": "confirmed",
        "current": true,
        "new_tests": null,
        "new_test_counts": null,
        "commit": "[HASH]",
        "reason": null,
        "test_changes": null,
        "lent": []
      },
      "turn": null,
      "working": false,
      "task": 1,
      "task_id": "[UUID]",
      "project": "[SCENE]/project",
      "workdir": "[SCENE]/home/.local/share/baton/worktrees/project-[HASH]/run_000001",
      "branch": "loopkeep/run_000001",
      "base": "[HASH]",
      "conversation": "[UUID]",
      "pane": null,
      "floor": "kernel",
      "deliverable": "The notes are written.",
      "output": "The notes are written.",
      "last_message": "Done.",
      "unread_guidance": [],
      "landed": null,
      "pull_request": null,
      "follows_pull_request": false,
      "due_safe_outputs": [],
      "unshared": null,
      "usage": {
        "active_ms": [NUMBER],
        "steps": 2,
        "tokens": 3840,
        "cost_usd": 0.0192
      },
      "budget": {
        "time_ms": null,
        "steps": null,
        "tokens": null,
        "cost_usd": null
      },
      "keeper_pid": null,
      "created_at": "[TIME]",
      "updated_at": "[TIME]"
    }
    --- exit 0
    "#);
    assert_snapshot!(lk("logs 1"), @r#"
    {"seq":[NUMBER],"time":"[TIME]","type":"run.created","id":"run_000001","name":"run_000001","prompt":"Write notes.","mode":"headless","model":null,"project":{"key":"git:[SCENE]/project/.git","root":"[SCENE]/project","git_dir":"[SCENE]/project/.git"},"workdir":"[SCENE]/home/.local/share/baton/worktrees/project-[HASH]/run_000001","worktree":{"branch":"loopkeep/run_000001","base":"[HASH]","from":"main","checkout":"[SCENE]/project"},"task":"[UUID]","agent":"run_000001@[HOST]-[HASH]","budget":{"time_ms":null,"steps":null,"tokens":null,"cost_usd":null},"on_ask":"wait","until":"sh test.sh","workflow":null,"continues_task":false,"shared_ledger":false,"adopted":null}
    {"seq":[NUMBER],"time":"[TIME]","type":"run.started"}
    {"seq":[NUMBER],"time":"[TIME]","type":"check.started","floor":"kernel"}
    {"seq":[NUMBER],"time":"[TIME]","type":"check.finished","observed":{"invocation":{"command":["sh","-c","sh test.sh"]},"content":"[HASH]","outcome":{"exit":{"code":0},"duration_ms":[NUMBER],"tests":{"format":"cargo","passed":3,"failed":0,"skipped":0},"tail":"test result: ok. 3 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in [DURATION]"}},"touched":[],"tests_removed":0}
    {"seq":[NUMBER],"time":"[TIME]","type":"engine.started","driver":"agent","conversation":"[UUID]","seat":"headless","floor":"kernel"}
    {"seq":[NUMBER],"time":"[TIME]","type":"conversation.briefed"}
    {"seq":[NUMBER],"time":"[TIME]","type":"message.delivered","through":1}
    {"seq":[NUMBER],"time":"[TIME]","type":"tool.called","call":"toolu_000000000000000000000001","tool":"bash","subject":"touch notes.txt && echo hello > notes.txt","subagent":null,"level":"ask-first","rule":"ask-touch","reason":"files need a person"}
    {"seq":[NUMBER],"time":"[TIME]","type":"inbox.opened","kind":"approval","call":"toolu_000000000000000000000001","held":{"tool":"bash","cwd":"[SCENE]/home/.local/share/baton/worktrees/project-[HASH]/run_000001","action":{"kind":"shell","command":"touch notes.txt && echo hello > notes.txt"}},"ruling":{"level":"ask-first","rule":"ask-touch","reason":"files need a person"}}
    {"seq":[NUMBER],"time":"[TIME]","type":"inbox.closed","item":[NUMBER],"how":"answered","answer":"approve","for_run":false}
    {"seq":[NUMBER],"time":"[TIME]","type":"tool.finished","call":"toolu_000000000000000000000001","ok":true,"outcome":"succeeded"}
    {"seq":[NUMBER],"time":"[TIME]","type":"tool.called","call":"toolu_000000000000000000000003","tool":"mcp:loopkeep/emit_output","subject":"The notes are written.","subagent":null,"level":"auto-approve","rule":"builtin:bookkeeping","reason":"it changes no file and runs no command"}
    {"seq":[NUMBER],"time":"[TIME]","type":"output.emitted","output":"The notes are written."}
    {"seq":[NUMBER],"time":"[TIME]","type":"tool.finished","call":"toolu_000000000000000000000003","ok":true,"outcome":"succeeded"}
    {"seq":[NUMBER],"time":"[TIME]","type":"agent.said","text":"Done."}
    {"seq":[NUMBER],"time":"[TIME]","type":"change.requested","change":"check"}
    {"seq":[NUMBER],"time":"[TIME]","type":"engine.exited","exit":{"code":143}}
    {"seq":[NUMBER],"time":"[TIME]","type":"checkpoint.committed","by":"agent","commit":"[HASH]","subject":"loopkeep: checkpoint, run_000001 before its check"}
    {"seq":[NUMBER],"time":"[TIME]","type":"change.closed","refusal":null}
    {"seq":[NUMBER],"time":"[TIME]","type":"check.started","floor":"kernel"}
    {"seq":[NUMBER],"time":"[TIME]","type":"check.finished","observed":{"invocation":{"command":["sh","-c","sh test.sh"]},"content":"[HASH]","outcome":{"exit":{"code":0},"duration_ms":[NUMBER],"tests":{"format":"cargo","passed":3,"failed":0,"skipped":0},"tail":"test result: ok. 3 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in [DURATION]"}},"touched":[],"tests_removed":0}
    {"seq":[NUMBER],"time":"[TIME]","type":"check.copy_started","purpose":"confirm"}
    {"seq":[NUMBER],"time":"[TIME]","type":"check.confirm_finished","commit":"[HASH]","finding":"passed","lent":[],"new_tests":null}
    {"seq":[NUMBER],"time":"[TIME]","type":"check.proved","level":"confirmed","content":"[HASH]","content_after":null,"commit":"[HASH]","reason":null,"test_changes":null,"lent":[],"new_tests":null}
    {"seq":[NUMBER],"time":"[TIME]","type":"goal.met"}
    {"seq":[NUMBER],"time":"[TIME]","type":"change.requested","change":"end","state":"completed","reason":"its check passed","conversation":"closed"}
    {"seq":[NUMBER],"time":"[TIME]","type":"check.copy_removed"}
    {"seq":[NUMBER],"time":"[TIME]","type":"run.ended","state":"completed","reason":"its check passed","conversation":"closed"}
    --- exit 0
    "#);
    assert_snapshot!(lk("diff 1"), @r#"
    {
      "run": "run_000001",
      "base": "[HASH]",
      "kept_out": [],
      "diff": "diff --git a/notes.txt b/notes.txt\nnew file mode 100644\nindex [HASH]..[HASH]\n--- /dev/null\n+++ b/notes.txt\n@@ -0,0 +1 @@\n+hello\n"
    }
    --- exit 0
    "#);
    assert_snapshot!(lk("land 1"), @r#"
    {
      "run": "run_000001",
      "branch": "main",
      "commit": "[HASH]",
      "files": [
        "notes.txt"
      ],
      "ignored": [],
      "kept_out": [],
      "persons_commits": [],
      "checks": null,
      "proof": {
        "level": "confirmed",
        "current": true,
        "new_tests": null,
        "new_test_counts": null,
        "commit": "[HASH]",
        "reason": null,
        "test_changes": null,
        "lent": []
      },
      "refutation": null,
      "task": {
        "number": 1,
        "title": "Write notes.",
        "goal": "Write notes.",
        "state": "completed",
        "proof": {
          "command": "sh test.sh",
          "result": "3 tests passed",
          "verdict": "verified",
          "changed": []
        },
        "facts": [],
        "open_items": []
      },
      "description": null
    }
    --- exit 0
    "#);
    assert_snapshot!(lk("clean"), @r#"
    [
      {
        "run": "run_000001",
        "state": "completed",
        "workdir": "[SCENE]/home/.local/share/baton/worktrees/project-[HASH]/run_000001",
        "bytes": [NUMBER],
        "fate": "removed"
      }
    ]
    --- exit 0
    "#);
    assert_snapshot!(lk("show 9"), @r#"
    --- stderr
    error: there is no run `9`
    hint: `lk runs` lists them
    --- exit 1
    "#);
}
