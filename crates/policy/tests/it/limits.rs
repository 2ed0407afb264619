//! A workflow's `tools` and `mcp-servers`.

use baton_core::call::{Action, FileChange, ToolCall, ToolCatalog};
use baton_core::tool_limits::ToolKind::{Bash, Edit, Glob, Read, Write};
use baton_core::tool_limits::{ToolKind, ToolLimits};
use baton_policy::outside_limits;

use crate::fixture::{TOOLS, bash, call};

const SHELL_READER: ToolCatalog = ToolCatalog { reads_through_shell: true, ..TOOLS };

fn only(tools: &[ToolKind]) -> ToolLimits {
    let (tools, servers) = (Some(tools.iter().copied().collect()), Some([].into()));
    ToolLimits { tools, commands: Vec::new(), servers }
}

fn other(tool: &str, input: &str) -> ToolCall {
    call(tool, Action::Other { subject: String::new(), input: input.into() })
}

fn allows(limits: &ToolLimits, call: &ToolCall) -> bool {
    outside_limits(call, limits, &TOOLS).is_none()
}

/// The lines of each text are commands.
#[track_caller]
fn check_lines(limits: &ToolLimits, engine: &ToolCatalog, allowed: &str, refused: &str) {
    for (lines, expected) in [(allowed, true), (refused, false)] {
        for line in lines.lines().map(str::trim) {
            assert_eq!(outside_limits(&bash(line), limits, engine).is_none(), expected, "{line}");
        }
    }
}

#[test]
fn read_leaves_only_reading_bookkeeping_and_batons_own_tools() {
    let (limits, path) = (only(&[Read]), || "a".into());
    for (call, expected) in [
        (call("read", Action::Read { path: path() }), true),
        (other("update-plan", r#"{"text":"\"elsewhere\": no"}"#), true),
        (other("mcp:loopkeep/emit_output", "{}"), true),
        (other("mcp:memprove/checkpoint", "{}"), true),
        (other("update-plan", r#"{"elsewhere":"worktree"}"#), false),
        (call("grep", Action::Read { path: path() }), false),
        (call("write", Action::Write { path: path(), content: String::new() }), false),
        (call("notebook-edit", Action::Modify { path: path(), input: String::new() }), false),
        (call("monitor", Action::Shell { command: "true".into() }), false),
        (bash("cat a"), false),
        (other("bash", "{}"), false),
        (other("web-fetch", "{}"), false),
        (other("never-heard-of", "{}"), false),
        (other("mcp:files/read", "{}"), false),
    ] {
        assert_eq!(allows(&limits, &call), expected, "{call}");
    }
}

#[test]
fn an_engine_that_reads_through_its_shell_gets_only_commands_that_read() {
    let allowed = "cat a 'b c' ~/d
        cd src && sed -n '1,80p;200,$p' a.rs | nl -ba
        rg -n 'a{2}' --glob '*.rs' src/*.rs 2>/dev/null | head -20
        find . -name '*.rs' | sort | uniq -c; ls *; wc -l < a 2>&1";
    let refused = "cat a > b
        cat a >& b
        cat <> b
        cat a | tee b
        cat $(touch b)
        cat `touch b`
        cat <(touch b)
        cat <<< \"$(touch b)\"
        cat < /dev/tcp/example.invalid/80
        cat ${x:=y}
        ./cat a
        PATH=. cat a
        cat() { touch b; }; cat
        cat a & touch b
        cat a; 'unclosed
        sed -i s/a/b/ a
        sed -n 'w b' a
        sed -n 1p a -i
        sed -n '1e touch b' a
        sort -o b a
        uniq a b
        rg --pre ./x a
        rg -nz a
        rg --search-zip a
        rg a *
        rg a $OPTIONS
        find . -delete
        find . -{delete,print}
        find . -exec touch b \\;
        find . -fprint b
        git status
        bash -c 'cat a'";
    check_lines(&only(&[Read]), &SHELL_READER, allowed, refused);
    check_lines(&only(&[Glob]), &SHELL_READER, "ls src", "cat a\nrg a");
    check_lines(&only(&[Write]), &SHELL_READER, "", "cat a\nls");
}

#[test]
fn listed_commands_have_to_start_every_command_of_a_line() {
    let commands = vec!["git status".into(), "echo".into()];
    let allowed = "git status\ncd src && git status -s | echo \"$HOME\" 2>&1";
    let refused = "git push
        git statusx
        git -c core.fsmonitor=./x status
        GIT_DIR=x git status
        git status; rm a
        echo a > b
        echo $(rm a)
        rm echo
        cat a";
    check_lines(&ToolLimits { commands, ..only(&[Read]) }, &TOOLS, allowed, refused);
    check_lines(&only(&[Bash]), &TOOLS, "rm $(ls) > log", "");
}

#[test]
fn a_patch_needs_the_tool_for_each_of_its_changes() {
    let patch = |changes: &[&FileChange]| {
        let changes = changes.iter().copied().cloned().collect();
        call("edit", Action::Patch { changes, text: String::new() })
    };
    let update = |moved_to| FileChange::Update {
        path: "a".into(),
        moved_to,
        old: "".into(),
        new: "".into(),
    };
    let add = FileChange::Add { path: "b".into(), content: String::new() };
    let (change, rename) = (update(None), update(Some("c".into())));
    let delete = FileChange::Delete { path: "a".into() };
    let patches =
        [patch(&[&change, &delete]), patch(&[&add]), patch(&[&change, &add]), patch(&[&rename])];
    for (tools, expected) in [
        (&[Read][..], [false; 4]),
        (&[Edit], [true, false, false, false]),
        (&[Write], [false, true, false, false]),
        (&[Edit, Write], [true; 4]),
    ] {
        assert_eq!(patches.each_ref().map(|it| allows(&only(tools), it)), expected, "{tools:?}");
    }
}

#[test]
fn named_servers_limit_only_what_reaches_a_server() {
    let servers = [("my-db".into(), None), ("github".into(), Some(vec!["get_issue".into()]))];
    let limits = ToolLimits { servers: Some(servers.into()), ..ToolLimits::default() };
    for (tool, input, expected) in [
        ("mcp:my_db/query", "{}", true),
        ("mcp:github/get_issue", "{}", true),
        ("read-mcp-resource-tool", r#"{"server":"my-db"}"#, true),
        ("web-fetch", "{}", true),
        ("mcp:github/merge", "{}", false),
        ("mcp:my_db2/query", "{}", false),
        ("mcp:my_db/admin__drop", "{}", false),
        ("mcp:loopkeep/extra__go", "{}", false),
        ("read-mcp-resource-tool", r#"{"server":"mail"}"#, false),
        ("list-mcp-resources-tool", "{}", false),
    ] {
        assert_eq!(allows(&limits, &other(tool, input)), expected, "{tool} {input}");
    }
}
