//! What the agent gives to `emit_output`.

use baton_testkit::{Engine, Scene, Value, json, loopkeep, text};

use super::support::{Run, assert_has, assert_lacks};

fn emits(output: &Value) -> baton_testkit::Reply {
    loopkeep("emit_output", json!({ "output": output }))
}

fn any_json_is_taken_and_shown_as_text_and_as_a_value(engine: Engine) {
    let scene = Scene::builder().engine(engine).build();
    let values = [json!([1, "a"]), json!(2.5), json!(false), json!(null), json!("42")];
    let last = json!({ "risk": "high", "files": [{ "n": 2 }] });
    scene.model.script(values.iter().chain([&last]).map(emits).chain([text("Done.")]));

    let run = Run::start(&scene, "Rate it.");

    assert_eq!(run.lk("wait").ok().stdout.trim(), last.to_string());
    let stored: Vec<_> =
        run.events("output.emitted").iter().map(|it| it["output"].clone()).collect();
    assert_eq!(stored[..5], [r#"[1,"a"]"#, "2.5", "false", "null", "42"]);
    for shown in [run.show(), scene.lk(["runs", "--json"]).json()[0].clone()] {
        assert_eq!((&shown["output"], &shown["deliverable"]), (&last, &json!(last.to_string())));
    }
    let offered = scene.model.requests()[0].body.to_string();
    assert_has(&offered, &[r#""type":["string","object","array","number","boolean","null"]"#]);
}
crate::on_both_engines!(any_json_is_taken_and_shown_as_text_and_as_a_value);

#[test]
fn codex_takes_json_also_where_it_calls_tools_directly() {
    any_json_is_taken_and_shown_as_text_and_as_a_value(Engine::CodexDirect);
}

#[test]
fn secrets_are_masked_in_a_value_under_any_name_and_a_large_one_is_refused() {
    let (scene, secret) = (Scene::new(), "k3y\"0123456789");
    let output = json!({ "id": secret, "path": ["x", secret], "password": "hunter22", "n": 1 });
    let large = json!(["x".repeat(256 << 10)]);
    scene.model.script([emits(&output.to_string().into()), emits(&large), text("Done.")]);

    scene.lk(["run", "-p", "Go."]).env("DEPLOY_TOKEN", secret).ok();

    assert_has(&scene.model.last().last_tool_result().text, &["over 256 KiB"]);
    let masked =
        json!({ "id": "[masked]", "path": ["x", "[masked]"], "password": "[masked]", "n": 1 });
    assert_eq!(scene.lk(["show", "1", "--json"]).json()["output"], masked);
    assert_eq!(scene.lk(["runs", "--json"]).json()[0]["output"], masked);
    for args in [&["logs", "1", "--json"][..], &["runs", "--json"], &["report", "--json"]] {
        assert_lacks(&scene.lk(args).ok().stdout, &["0123456789", "hunter22"]);
    }
}
