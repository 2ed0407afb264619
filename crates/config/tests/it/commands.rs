//! Shell lines under the default policy. The tables are in `lines/`.

use baton_core::call::{Action, Level};

use crate::World;

pub fn lines(table: &str) -> impl Iterator<Item = String> {
    table.lines().filter(|line| !line.starts_with('#')).map(|line| line.replace('⏎', "\n"))
}

fn check(world: &World, table: &str) {
    let gate = world.gate();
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
        let call = world.bash(&line);
        let ruling = gate.judge(&call, &[]);
        let floor = expected.starts_with("floor:");
        let rule = ruling.rule.as_ref().map_or("default", |rule| &rule.0);
        if (rule, ruling.level, ruling.floor, gate.floor(&call).is_some())
            != (&expected, level, floor, floor)
        {
            wrong.push(format!("{line:?}: {} by {rule}, not by {expected}", ruling.level));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_command_gets_the_same_answer_however_it_is_spelled() {
    let world = World::new();
    world.link("away", "~/shop/src");
    world.link("rules", crate::PERSONAL);
    check(&world, include_str!("lines/judged.txt"));
}

#[test]
fn in_place_the_floor_is_the_workdirs_own_loopkeep_folder() {
    check(&World::in_place(), include_str!("lines/in-place.txt"));
}

#[test]
fn at_most_two_in_a_hundred_ordinary_commands_ask() {
    let world = World::new();
    let gate = world.gate();
    let all: Vec<_> = lines(include_str!("lines/ordinary.txt")).collect();
    let at = |level| {
        all.iter()
            .filter(|line| gate.judge(&world.bash(line), &[]).level == level)
            .collect::<Vec<_>>()
    };
    let asking = [at(Level::AskFirst), at(Level::Deny)].concat();
    println!("of {}, {} notify and these ask: {asking:#?}", all.len(), at(Level::Notify).len());
    assert!(all.len() >= 200 && asking.len() * 50 <= all.len());
}

#[test]
fn our_programs_may_be_run_but_not_replaced() {
    let world = World::new();
    let gate = world.gate();
    let lk = gate.protected().iter().find(|path| path.ends_with("lk")).unwrap().display();
    assert_eq!(gate.floor(&world.bash(&format!("'{lk}' runs"))), None);
    assert_eq!(gate.floor(&world.bash(&format!("cp x '{lk}'"))).unwrap().level, Level::AskFirst);
    assert_eq!(
        gate.floor(&world.bash(&format!("cp '{lk}' x; ./x trust"))).unwrap().level,
        Level::Deny
    );
}

#[test]
fn a_policy_that_is_linked_in_is_protected_where_it_lives() {
    let world = World::new();
    world.write("~/dotfiles/rules.yaml", "");
    world.link(crate::LOCAL, "~/dotfiles/rules.yaml");
    let write = Action::Write { path: world.path("~/dotfiles/rules.yaml"), content: String::new() };
    assert!(world.gate().judge(&world.call("write", write), &[]).floor);
}

#[test]
fn tools_without_a_path_are_judged_by_name() {
    let world = World::new();
    for (tool, level) in [
        ("todo-write", Level::AutoApprove),
        ("mcp:loopkeep/emit_output", Level::AutoApprove),
        ("web-fetch", Level::Notify),
        ("mcp:github/create_issue", Level::AskFirst),
    ] {
        let call = world.call(tool, Action::Other { subject: String::new(), input: "{}".into() });
        assert_eq!(world.gate().judge(&call, &[]).level, level, "{tool}");
    }
}
