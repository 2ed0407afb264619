//! All that the person types in a pane is on record.

use baton_testkit::{Engine, Scene, bash, text, wait_until};

use super::attend;
use crate::runs::support::{Run, assert_has, assert_lacks};

fn typed(run: &Run<'_>) -> Vec<String> {
    let events = run.events("person.typed");
    events.iter().map(|event| event["text"].as_str().unwrap().to_owned()).collect()
}

/// `commands` are those that the engine keeps a trace of.
fn the_conversation_is_whole(engine: Engine, commands: &[&str]) {
    let scene = Scene::builder().engine(engine).file(".claude/commands/hello.md", "Hello.").build();
    let (run, pane) = attend(&scene, []);
    scene.model.respond(|_| text("Fine."));
    let say = |line: &str| {
        pane.type_line(line);
        pane.press_until("Enter", |_| typed(&run).last().is_some_and(|last| last == line));
    };

    for command in commands {
        say(command);
        pane.wait_for_prompt();
        run.wait_for("turn", "person");
    }
    let (thought, hold) = text("Thought.").held();
    scene.model.script([thought]);
    say("Think.");
    hold.wait_until_reached();
    pane.type_line("Meanwhile.");
    hold.release();
    pane.press_until("Enter", |_| scene.model.last().contains("Meanwhile."));
    run.wait_for("turn", "person");
    scene.model.script([bash("sleep 86400")]);
    say("Run long.");
    wait_until("the command", || !run.sleeps().is_empty());
    pane.keys(["Escape"]);
    wait_until("the call's end", || !run.events("tool.finished").is_empty());
    run.wait_for("turn", "person");
    run.take_over();
    scene.model.script([bash("ls"), text("Listed for you.")]);
    pane.wait_for(if engine.is_codex() { "GPT-" } else { "taken" });
    say("List the files.");
    wait_until("the answer", || run.lk("logs").ok().stdout.contains("agent: Listed for you."));

    assert_eq!(
        typed(&run),
        [commands, &["Think.", "Meanwhile.", "Run long.", "List the files."]].concat()
    );
    let log = run.lk("logs").ok().stdout;
    assert_has(&log, &["you: !echo x > mine", "  stopped", "bash ls", "your checkpoint commit"]);
    assert_lacks(&log, &["failed"]);
    assert_eq!(run.show()["last_message"].as_str().map(|it| it.contains("Listed")), Some(false));
}

#[test]
fn claudes_pane_has_commands_a_stopped_call_and_the_take_over_on_record() {
    the_conversation_is_whole(
        Engine::Claude,
        &["!echo x > mine", "/hello there", "/effort low", "/clear"],
    );
}

#[test]
fn codexs_pane_has_commands_a_stopped_call_and_the_take_over_on_record() {
    the_conversation_is_whole(Engine::CodexDirect, &["!echo x > mine"]);
}
