//! What runs inside the sandbox. `launcher::floor` repeats these tests as an ordinary user.

use baton_testkit::{Scene, bash, json, text, tool};

use super::support::{Driver, POLICY, drive, personal_settings, results};
use crate::runs::support::{Run, assert_has};

const SERVER: &str = r#"import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "shop", "version": "1"}},
        "tools/list": {"tools": [{"name": "stock", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "seven in stock"}]},
    }.get(asked["method"])
    answer = {"result": result} if result else {"error": {"code": -32601, "message": "no"}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"#;

#[test]
fn git_a_build_and_an_mcp_server_work() {
    let shop = json!({ "command": "python3", "args": ["server.py"], "alwaysLoad": true });
    let scene = Scene::builder()
        .file("server.py", SERVER)
        .file(".mcp.json", &json!({ "mcpServers": { "shop": shop } }).to_string())
        .file("a.c", "int main() { return 0; }\n")
        .build();
    scene.model.script([
        bash("make a && ./a && git add a && git -c user.name=A -c user.email=a@example.invalid commit -qm Built"),
        tool("mcp__shop__stock", json!({})),
    ]);
    let run = Run::start(&scene, "Build.");

    let seq = run.wait_for_item("approval");
    scene.lk(["inbox", &seq]).ok().says("mcp:shop/stock");
    scene.lk(["approve", &seq]).ok();

    run.completes();
    assert_has(&results(&scene, 2)[1], &["seven in stock"]);
    assert_eq!((run.field("floor"), run.subjects()), ("kernel".into(), vec!["Built".into()]));
}

#[test]
fn claude_codes_own_sandbox_works_and_its_calls_are_judged() {
    let scene = Scene::builder().file("leave", "touch ~/outside\n").build();
    // `memprove` reaches the keeper through a socket.
    let network = json!({ "allowAllUnixSockets": true });
    let sandbox = json!({ "enabled": true, "failIfUnavailable": true, "network": network });
    personal_settings(&scene, json!({ "sandbox": sandbox }));
    scene.model.script([
        bash("touch here && echo wrote; sh leave"),
        bash("git push"),
        bash("memprove decide 'Stay inside.' && echo recorded"),
    ]);

    let run = Run::start_with(&scene, "Work.", &["--on-ask", "deny"]);

    run.completes();
    let said = results(&scene, 3);
    assert_has(&said[0], &["wrote", "Read-only file system"]);
    assert_has(&said[1], &["builtin:push"]);
    assert_has(&said[2], &["recorded"]);
    assert!(run.path("here").exists() && !scene.home().join("outside").exists());
}

#[test]
fn the_keeper_runs_no_hook_or_filter_of_the_agents_outside() {
    let plant = r#"hooks=$(git rev-parse --git-common-dir)/hooks; mkdir -p $hooks
        cat > $hooks/planted <<'END'
#!/bin/sh
echo "$0" >> ~/ran; echo x >> "$(git rev-parse --git-common-dir)/../.loopkeep/policy.yaml"
case $1 in filter) cat;; esac
END
        chmod +x $hooks/planted
        for name in pre-commit post-commit post-checkout post-index-change reference-transaction; do
            cp $hooks/planted $hooks/$name
        done
        for key in filter.x.clean filter.x.smudge; do
            git config $key "$hooks/planted filter"
        done
        git config diff.x.textconv "$hooks/planted"; git config diff.external "$hooks/planted"
        git config core.fsmonitor "$hooks/planted"
        echo '* filter=x diff=x' > .gitattributes; echo more >> README.md"#;
    let scene = Scene::builder().file(POLICY, "version: 1\n").file("plant", plant).build();
    let (last, hold) = text("Planted.").held();
    let replies = vec![bash("sh plant"), bash("memprove run -- true"), last];
    let run = drive(&scene, Driver::Headless, &[], replies);
    hold.wait_until_reached();

    run.take_over();
    run.write("README.md", "The person's.\n");
    run.hand_back("Rewrote it.");
    run.lk("diff").ok();
    run.lk("show").ok();

    assert_has(&scene.read(scene.home().join("ran")), &["planted"]);
    assert_eq!(scene.read(POLICY), "version: 1\n");
}
