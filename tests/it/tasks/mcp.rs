//! The MCP server, through the official TypeScript SDK's client.

use baton_testkit::{json, tools};

use super::*;

const CLIENT: &str = r#"
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
(async () => {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: "memprove", args: ["mcp", "serve"], env: process.env }));
  const results = [];
  for (const [name, input] of JSON.parse(require("fs").readFileSync(0, "utf8"))) {
    const said = result => (result.isError ? "refused: " : "") + result.content[0].text;
    results.push(await client.callTool({ name, arguments: input }).then(said, error => "failed: " + error.message));
  }
  console.log(JSON.stringify({ tools: (await client.listTools()).tools, results }));
  await client.close();
})();
"#;

/// Makes each call as agent `b`, checks that its result holds the text, and returns the tools.
fn check(scene: &Scene, calls: &[(&str, Value, &str)]) -> Vec<Value> {
    let input: Vec<_> = calls.iter().map(|(name, input, _)| json!([name, input])).collect();
    let node =
        scene.command(tools::system("node")).args(["-e", CLIENT]).stdin(json!(input).to_string());
    let node = node.env("NODE_PATH", tools::mcp_sdk().join("node_modules"));
    let answer = node.env("MEMPROVE_AGENT_NAME", "b").env("MEMPROVE_CLIENT_SESSION", "b").json();
    for (index, (name, _, expected)) in calls.iter().enumerate() {
        let result = answer["results"][index].as_str().unwrap();
        assert!(result.contains(expected), "{name} (call {index}) answered {result}");
    }
    answer["tools"].as_array().unwrap().clone()
}

#[test]
fn the_ten_tools_carry_a_takeover_from_start_to_end() {
    let scene = with_fact();
    let tools = check(
        &scene,
        &[
            ("context", json!({}), "You are agent「b」(orchestrator). The current UTC time is "),
            ("tasks", json!({}), "Task 1「Dates」(open)"),
            ("pack", json!({}), "[verified]「works」"),
            (
                "end",
                json!({"session": 1, "abandoned": true, "reason": "told so"}),
                "Ended Session 1",
            ),
            ("begin", json!({"agent_name": "ignored"}), "as agent「b」"),
            (
                "checkpoint",
                json!({"facts": [{"text": "again", "evidence": ["r1"]}], "supersedes": ["#1"], "open": ["x"], "next": "y"}),
                "#4",
            ),
            (
                "checkpoint",
                json!({"withdraw": [{"number": 3, "reason": "done"}], "reaffirm": [2]}),
                "withdrawn",
            ),
            ("decide", json!({"text": "ship", "rationale": "green"}), "#5"),
            ("claims", json!({"claims": "1,5"}), "superseded by #2"),
            ("ledger_verify", json!({}), "ok: every record is verified"),
            ("complete", json!({}), "Completed Task 1"),
            ("end", json!({}), "Ended Session 2"),
        ],
    );
    assert_eq!(sessions(&scene), ["a abandoned b", "b ended b"]);

    let names: Vec<_> = tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect();
    assert_eq!(
        names.join(" "),
        "begin checkpoint claims complete context decide end ledger_verify pack tasks"
    );
    for (tool, field) in [(0, "agent_name"), (6, "abandoned")] {
        let description =
            tools[tool]["inputSchema"]["properties"][field]["description"].as_str().unwrap();
        let first = "When the hook's or pack's opening names you, the server uses the agent it was started with, and begin and end need no agent input.";
        assert!(description.starts_with(first), "{description}");
        for part in [
            "(a)",
            "(b)",
            "(c)",
            "15 minutes",
            "another Session (Session k) may still be working, not ended",
        ] {
            assert!(description.contains(part), "{description}");
        }
    }
}

#[test]
fn bad_input_is_refused_with_its_cause_and_the_server_goes_on() {
    let scene = begun();
    check(
        &scene,
        &[
            ("checkpoint", json!({"next": "x"}), "refused: you hold no Session"),
            (
                "begin",
                json!({"previous_run_gone": true}),
                "refused: `--previous-run-gone` means nothing",
            ),
            ("begin", json!({"task": 1, "new_task": "x"}), "refused: both Task 1"),
            ("begin", json!({}), "Began Session 2"),
            (
                "checkpoint",
                json!({"next": "x", "open_items": ["lost"]}),
                "unknown field `open_items`",
            ),
            (
                "checkpoint",
                json!({"facts": [{"text": "x", "evidence": []}]}),
                "refused: a fact needs Evidence",
            ),
            ("checkpoint", json!({"next": "x".repeat(4097)}), "the limit is 4096"),
            ("checkpoint", json!({"next": "x".repeat(1 << 20)}), "over the limit of 1 MiB"),
            ("end", json!({"session": 1, "abandoned": true}), "needs a reason"),
            ("end", json!({}), "Ended Session 2"),
        ],
    );
    assert!(verdicts(&scene).is_empty());
}
