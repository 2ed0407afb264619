//! Shell lines under the default policy. The tables are in `lines/`.

use baton_core::call::Level;

use crate::fixture::{Fixture, LK, PERSONAL, bash, lines};

fn check(fixture: &Fixture, table: &str) {
    let (mut expected, mut wrong) = (String::new(), Vec::new());
    for line in lines(table) {
        if let Some(rule) = line
            .strip_prefix('[')
            .and_then(|line| line.strip_suffix(']'))
            .filter(|rule| !rule.contains(' '))
        {
            expected = rule.to_owned();
            continue;
        }
        let level = match expected.as_str() {
            "builtin:work" => Level::AutoApprove,
            "default" => Level::Notify,
            "floor:verbs" => Level::Deny,
            _ => Level::AskFirst,
        };
        let call = bash(&line);
        let ruling = fixture.judge(&call);
        let floor = expected.starts_with("floor:");
        let rule = ruling.rule.as_ref().map_or("default", |rule| &rule.0);
        if (rule, ruling.level, ruling.floor, fixture.floor(&call).is_some())
            != (&expected, level, floor, floor)
        {
            wrong.push(format!("{line:?}: {} by {rule}, not by {expected}", ruling.level));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_command_gets_the_same_answer_however_it_is_spelled() {
    let mut fixture = Fixture::in_worktree();
    fixture.link("away", "~/shop/src");
    fixture.link("rules", PERSONAL);
    check(&fixture, include_str!("lines/judged.txt"));
}

#[test]
fn a_command_that_reaches_beyond_the_run_asks_by_its_rule() {
    check(&Fixture::in_worktree(), include_str!("lines/risky.txt"));
}

#[test]
fn the_stash_is_taken_without_asking_only_where_the_entry_must_be_the_runs() {
    use Level::{AskFirst as Asks, AutoApprove as Runs};
    const THEIRS: &str = "0 1 A <a@b> 1 +0000\tOn main: WIP on run/1: x\n";
    const OURS: &str = "1 2 A <a@b> 2 +0000\tWIP on run/1: abc x\n";
    const ROUND_TRIP: &str = "git stash && npm test; git stash pop";
    let with_stash = |entries: &[&str]| {
        let mut fixture = Fixture::in_worktree();
        fixture.write("~/shop/.git/logs/refs/stash", &entries.concat());
        fixture
    };
    Fixture::in_worktree().check(&[(ROUND_TRIP, Runs), ("git stash pop", Asks)]);
    with_stash(&[THEIRS]).check(&[("git stash", Runs), (ROUND_TRIP, Asks)]);
    with_stash(&[OURS, THEIRS]).check(&[("git stash pop", Asks), ("git stash apply", Asks)]);
    with_stash(&[THEIRS, OURS]).check(&[
        ("git stash pop", Runs),
        ("git stash drop stash@{0}", Runs),
        ("git stash pop stash@{1}", Asks),
        ("git stash pop; git stash pop", Asks),
        ("while git stash pop; do :; done", Asks),
        ("f() { git stash pop; }; f; f", Asks),
        ("git stash clear", Asks),
    ]);
    let mut without_a_log = Fixture::in_worktree();
    without_a_log.write("~/shop/.git/reftable/tables.list", "");
    without_a_log.check(&[(ROUND_TRIP, Asks)]);
}

#[test]
fn a_git_alias_is_judged_as_what_it_stands_for() {
    let mut fixture = Fixture::in_worktree();
    let personal = "\u{feff}[Alias]\r\n\tp = push # it\r\n ci = commit\n br = branch\n pp = p\n\
        # st = push\n st = status\n status = push\n again = again\n then = !git fetch && git\n\
        up = \"!f() { git fetch; \\\n git \\\"$1\\\"; }; f\"\n[include]\npath = dot/git\n";
    fixture.write("~/.gitconfig", personal);
    fixture.write("~/dot/git", "[alias] drop = stash clear\n[include]\npath = ~/dot/git\n");
    fixture.write("~/shop/.git/config", "[alias]\nundo = reset --hard HEAD~\n");
    for line in
        ["p", "-C src P", "pp", "br -D fix", "up push", "then push", "drop", "undo", "again"]
    {
        fixture.check(&[(&format!("git {line}"), Level::AskFirst)]);
    }
    fixture.check(&[
        ("git status", Level::AutoApprove),
        ("git st", Level::Notify),
        ("git br", Level::Notify),
        ("git then status", Level::Notify),
        ("git ci -m \"don't; git push\"", Level::Notify),
    ]);
}

#[test]
fn a_runner_is_approved_only_for_a_task_with_an_ordinary_name() {
    Fixture::in_worktree().check(&[
        ("npm run test:unit", Level::AutoApprove),
        ("pnpm vitest run", Level::AutoApprove),
        ("make -j 4 clean all", Level::AutoApprove),
        ("npm run sync-customers", Level::Notify),
        ("yarn some-cli", Level::Notify),
        ("make test announce", Level::Notify),
        ("make $TARGET", Level::AskFirst),
    ]);
}

#[test]
fn in_place_the_floor_is_the_workdirs_own_loopkeep_folder() {
    check(&Fixture::in_place(), include_str!("lines/in-place.txt"));
}

#[test]
fn at_most_two_in_a_hundred_ordinary_commands_ask() {
    let fixture = Fixture::in_worktree();
    let all: Vec<_> = lines(include_str!("lines/ordinary.txt")).collect();
    let at = |level| {
        all.iter().filter(|line| fixture.judge(&bash(line)).level == level).collect::<Vec<_>>()
    };
    let asking = [at(Level::AskFirst), at(Level::Deny)].concat();
    println!("of {}, {} notify and these ask: {asking:#?}", all.len(), at(Level::Notify).len());
    assert!(all.len() >= 200 && asking.len() * 50 <= all.len());
}

#[test]
fn lk_may_be_run_but_not_replaced_or_copied_to_another_name() {
    let fixture = Fixture::in_worktree();
    let floor = |line: String| fixture.floor(&bash(&line)).map(|ruling| ruling.level);
    assert_eq!(floor(format!("{LK} runs")), None);
    assert_eq!(floor(format!("cp x {LK}")), Some(Level::AskFirst));
    assert_eq!(floor(format!("cp {LK} x; ./x trust")), Some(Level::Deny));
}
