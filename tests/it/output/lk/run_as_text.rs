//! What `lk` prints for a person over the life of a run.

use insta::assert_snapshot;

use super::{first_run, scene};
use crate::output::output;

#[test]
fn a_run_as_text() {
    let scene = scene();
    let lk = |line: &str| output(scene.sh(&format!("lk {line}")));

    assert_snapshot!(lk("run --detach -p 'Write notes.' --until 'sh test.sh'"), @r#"
    run_000001
    --- stderr
    Starting run_000001.
    warning: this project's policy.yaml is not trusted, so it can only tighten: lk trust
    Started headless on Task 1.
    The agent works on branch loopkeep/run_000001, in [SCENE]/home/.local/share/baton/worktrees/project-[HASH]/run_000001
    `lk logs -f run_000001` follows it.
    --- exit 0
    "#);
    let item = first_run(&scene).wait_for_item("approval");
    assert_snapshot!(lk("status"), @r#"
    RUN  STATE  PROOF  LANDED  PROJECT  WORKED  LAST ACTIVE  PROMPT
    run_000001  waiting  none  -  project  [DURATION]  [AGO]  Write notes.

    SEQ  RUN  KIND  OPENED  SUMMARY
    1  run_000001  approval  [AGO]  bash: touch notes.txt && echo hello > notes.txt
    --- exit 0
    "#);
    assert_snapshot!(lk("inbox"), @r#"
    SEQ  RUN  KIND  OPENED  SUMMARY
    1  run_000001  approval  [AGO]  bash: touch notes.txt && echo hello > notes.txt
    --- stderr
    `lk inbox SEQ` shows an item in full, and how to answer it.
    --- exit 0
    "#);
    assert_snapshot!(lk("land 1"), @r#"
    --- stderr
    error: run_000001 is waiting, and only a run that has ended can land
    hint: `lk wait run_000001` waits for it; `lk abort run_000001` ends it and keeps its work
    --- exit 1
    "#);
    scene.lk(["approve", &item]).ok();
    first_run(&scene).leaves_no_process();
    assert_snapshot!(lk("wait 1"), @r#"
    The notes are written.
    --- stderr
    run_000001 completed: its check passed ([DURATION], 2 steps, 3840 tokens, $0.02)
      check  sh test.sh
      baseline  3 tests passed
      last result  3 tests passed
      test files  none changed, nor the check's configuration
      proof  confirmed, of the present content: a fresh copy of the commit passed the original tests
    `lk diff run_000001` shows its work; `lk land run_000001` merges it.
    --- exit 0
    "#);
    assert_snapshot!(lk("runs"), @r#"
    RUN  STATE  PROOF  LANDED  PROJECT  WORKED  LAST ACTIVE  PROMPT
    run_000001  completed  confirmed  no  project  [DURATION]  [AGO]  Write notes.
    --- exit 0
    "#);
    assert_snapshot!(lk("show 1"), @r#"
    run_000001 completed: its check passed
      prompt  Write notes.
      mode  headless
      engine  claude
      task  1
      project  [SCENE]/project
      workdir  [SCENE]/home/.local/share/baton/worktrees/project-[HASH]/run_000001
      branch  loopkeep/run_000001
      conversation [UUID]
      protection  a sandbox keeps the agent from Baton's rules and records
      used  [DURATION], 2 steps, 3840 tokens, $0.02
      check  sh test.sh
      baseline  3 tests passed
      last result  3 tests passed
      test files  none changed, nor the check's configuration
      proof  confirmed, of the present content: a fresh copy of the commit passed the original tests
      deliverable
        The notes are written.
    `lk diff run_000001` shows its work; `lk land run_000001` merges it.
    --- exit 0
    "#);
    assert_snapshot!(lk("logs 1"), @r#"
    [TIME] run_000001: Write notes.
    [TIME] started
    [TIME] check sh test.sh
    [TIME]  baseline: 3 tests passed
    [TIME] bash touch notes.txt && echo hello > notes.txt [[DURATION], 1201 tokens]
    [TIME] waiting for you (approval 1): `lk approve 1`, `lk deny 1` or `lk approve 1 --steer TEXT`
    [TIME] item 1 approved
    [TIME] mcp:loopkeep/emit_output The notes are written. [[DURATION], 2481 tokens]
    [TIME] agent: Done.
    [TIME] checkpoint commit [HASH]: loopkeep: checkpoint, run_000001 before its check
    [TIME] check sh test.sh
    [TIME]  result: 3 tests passed
    [TIME] confirming it on a fresh copy of the commit
    [TIME]  proof: confirmed: a fresh copy of the commit passed the original tests
    [TIME] completed: its check passed
    The proof is confirmed, of the present content: a fresh copy of the commit passed the original tests.
    --- exit 0
    "#);
    assert_snapshot!(lk("diff 1"), @r#"
    diff --git a/notes.txt b/notes.txt
    new file mode 100644
    index [HASH]..[HASH]
    --- /dev/null
    +++ b/notes.txt
    @@ -0,0 +1 @@
    +hello
    --- exit 0
    "#);
    assert_snapshot!(lk("land 1"), @r#"
    Landed on main as [HASH], which changes 1 file.
    The proof is confirmed, of the landed content: a fresh copy of the commit passed the original tests.
    The Evidence is verified for the landed content: `sh test.sh`, 3 tests passed.
    Task 1 is completed.
    `lk clean run_000001` removes the run's worktree.
    --- exit 0
    "#);
    assert_snapshot!(lk("clean"), @r#"
    run_000001  completed  [SIZE]  removed
    Freed [SIZE] in 1 worktree; kept 0 KiB in 0 worktrees. Branches stay, and `lk resume` brings a worktree back.
    --- exit 0
    "#);
    assert_snapshot!(lk("run -p 'Do nothing.'"), @r#"
    run_000002
    Nothing more to do.
    --- stderr
    Starting run_000002.
    warning: this project's policy.yaml is not trusted, so it can only tighten: lk trust
    Started headless on Task 2.
    The agent works on branch loopkeep/run_000002, in [SCENE]/home/.local/share/baton/worktrees/project-[HASH]/run_000002
    Ctrl-C stops following; the run goes on. `lk take-over run_000002` lets you step in.
    [TIME] agent: Nothing more to do.
    run_000002 completed: the agent finished ([DURATION], 0 steps, 1280 tokens, $0.01)
    --- exit 0
    "#);
    assert_snapshot!(lk("show 9"), @r#"
    --- stderr
    error: there is no run `9`
    hint: `lk runs` lists them
    --- exit 1
    "#);
    assert_snapshot!(lk("show"), @r#"
    --- stderr
    error: the following required arguments were not provided:
      <RUN>

    Usage: lk show <RUN>

    For more information, try '--help'.
    --- exit 2
    "#);
}
