//! A workflow's `tools`, `mcp-servers` and `safe-outputs`.

use std::path::Path;

use baton_config::workflow::Workflow;
use baton_core::run::LabelOptions::{Chosen, Fixed};

fn parse(front: &str) -> Workflow {
    Workflow::parse(Path::new("w.md"), &format!("---\n{front}\n---\nGo.\n")).unwrap()
}

#[test]
fn tools_and_servers_are_read_from_a_list_a_map_or_one_name() {
    for (front, tools, servers) in [
        ("tools: [View, WebFetch, grep]", "tools: read, grep, web-fetch; ", "none"),
        ("tools: read", "tools: read; ", "none"),
        ("tools: []", "tools: none; ", "none"),
        ("tools: { edit: , bash: false, github: {} }", "tools: read, edit; ", "github"),
        ("tools: { bash: [':*'] }\nmcp-servers: [db]", "tools: bash; ", "db"),
        (
            "tools: { bash: ['npm  run:*', ls], github: { allowed: [get_issue] } }",
            "tools: bash for plain commands that start with `npm run`, `ls`; ",
            "github (only get_issue)",
        ),
        ("mcp-servers: []", "", "none"),
    ] {
        let workflow = parse(front);
        assert_eq!(workflow.warnings(), [""; 0], "{front}");
        let expected = format!("{tools}MCP servers besides Baton's own: {servers}");
        assert_eq!(workflow.tools.to_string(), expected);
    }
    assert!(parse("on: manual").tools.is_unlimited());
}

#[test]
fn a_limit_that_cannot_be_honoured_blocks_the_workflow() {
    for (front, expected) in [
        ("tools: [raed]", "did you mean read?"),
        ("tools: read, grep", "write a list in brackets"),
        ("tools: { bash: ['rm *.log'] }", "not the first words"),
        ("tools: { bash: { timeout: 5 } }", "can't hold bash"),
        ("tools: { edit: [docs] }", "can't hold edit"),
        ("tools: { github: { read-only: true } }", "`read-only` is not a key"),
        ("mcp-servers: { db: { command: ./db } }", "connection details"),
        ("mcp-servers: ['https://ann:hunter2@db']", "connection details"),
        ("safe-outputs: { add-comment: { target: 12 } }", "only to the issue"),
        ("safe-outputs: { add-comment: { max: one } }", "whole number"),
        ("safe-outputs: { add-labels: { alowed: [a] } }", "did you mean allowed?"),
        ("safe-outputs: { create-pull-request: { drafft: true } }", "did you mean draft?"),
        ("safe-outputs: { add-comment: , staged: true }", "`staged`"),
        ("safe-outputs: { notify: { max: 1 } }", "can't narrow it"),
    ] {
        let block = parse(front).block().unwrap_or_default();
        assert!(block.starts_with("w.md:2: ") && block.contains(expected), "{front}: {block}");
        assert!(!block.contains("hunter2"));
    }
}

#[test]
fn effects_are_read_with_their_options_and_those_that_baton_never_makes_only_warn() {
    let names = |front: &str| Vec::from_iter(parse(front).outputs.names()).join(" ");
    assert_eq!(
        names("safe-outputs: [add-labels, notify, add_comment, emit-output, create-pull-request]"),
        "create-pull-request add-comment add-labels"
    );
    assert_eq!(names("safe-outputs: { add-comment: { max: 0 }, add-labels: false }"), "");

    let labels =
        |options| parse(&format!("safe-outputs: {{ add-labels: {options} }}")).outputs.labels;
    let both = || vec!["a".to_owned(), "b".to_owned()];
    assert_eq!(labels("[a, b]"), Some(Fixed(both())));
    assert_eq!(
        labels("{ allowed: [a, b], max: 1 }"),
        Some(Chosen { allowed: Some(both()), max: 1 })
    );
    assert_eq!(labels("true"), Some(Chosen { allowed: None, max: 3 }));
    assert_eq!(labels("{ allowed: [] }"), None);

    let others = parse("safe-outputs: { dispatch-workflow: { allowed: [a] }, create-issue: }");
    assert_eq!((others.block(), others.warnings().len()), (None, 2));
}
