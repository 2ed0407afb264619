//! What only one part of the product may name or do.

use std::fmt;
use std::path::Path;

use regex::Regex;

use super::{entries, read, repository};

/// A line of the product's source.
struct Line {
    /// The file's path from the repository's root.
    file: String,
    number: usize,
    text: String,
}

impl Line {
    fn is_comment(&self) -> bool {
        self.text.starts_with("//")
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.number, self.text)
    }
}

/// Every line of the product that matches, leaving out tests and the test kit.
fn search(pattern: &str) -> Vec<Line> {
    let (pattern, mut found) = (Regex::new(pattern).unwrap(), Vec::new());
    let test_module = Regex::new(r"(?ms)^#\[cfg\(test\)\]\n(pub\S* )?mod \w+ \{$.*?^\}$").unwrap();
    let mut pending = [entries("crates"), entries("src")].concat();
    while let Some(path) = pending.pop() {
        if ["tests", "tests.rs", "testkit"].iter().any(|name| path.ends_with(Path::new(name))) {
            continue;
        }
        if path.is_dir() {
            pending.extend(entries(&path));
            continue;
        }
        let file = path.strip_prefix(repository()).unwrap().display().to_string();
        let source = read(&path);
        let blank = |module: &regex::Captures<'_>| "\n".repeat(module[0].matches('\n').count());
        for (index, text) in test_module.replace_all(&source, blank).lines().enumerate() {
            if pattern.is_match(text) {
                found.push(Line {
                    file: file.clone(),
                    number: index + 1,
                    text: text.trim().into(),
                });
            }
        }
    }
    found
}

#[track_caller]
fn assert_none(lines: &[Line]) {
    let listed: Vec<_> = lines.iter().map(Line::to_string).collect();
    assert!(listed.is_empty(), "not allowed here:\n{}", listed.join("\n"));
}

#[test]
fn only_the_engine_crate_names_claude_code() {
    let names = [
        r"(?i:claude)|ANTHROPIC_|\.mcp\.json|settings\.local\.json",
        r#""(Bash|Read|Write|Edit|Glob|Grep)"|\b(MultiEdit|NotebookEdit|WebFetch|WebSearch)\b"#,
        r#"\b(PreToolUse|PostToolUse|PermissionRequest|hookSpecificOutput)\b|"Session(Start|End)""#,
        r"\b(old_string|new_string)\b",
    ];
    let mut lines = search(&names.join("|"));
    assert!(lines.iter().any(|line| line.file.starts_with("crates/engine/")));

    lines.retain(|line| !line.file.starts_with("crates/engine/"));
    // Records name a run's engine.
    lines.retain(|line| line.file != "crates/core/src/engine_id.rs");
    // The doc comments of a command are its help.
    lines.retain(|line| !(line.file.starts_with("src/bin/") && line.is_comment()));
    // One constant names the person's own settings file, which is no part of a content id.
    let is_constant =
        |line: &Line| line.file.starts_with("crates/workspace/") && line.text.contains("const ");
    if let Some(position) = lines.iter().position(is_constant) {
        lines.remove(position);
    }

    assert_none(&lines);
}

#[test]
fn only_one_file_starts_git() {
    const RUNNER: &str = "crates/workspace/src/git.rs";
    let mut lines = search(r#"(Command::new|command|program|\.arg)\("git"[,)]|\["git","#);
    assert!(lines.iter().any(|line| line.file.starts_with("crates/workspace/")));

    // `Git` is the runner's type, so a command that is handed to it starts there.
    lines.retain(|line| {
        !(line.file.starts_with("crates/workspace/") && line.text.contains("Git::"))
    });
    // The policy reads command lines, and starts nothing.
    lines.retain(|line| line.file != RUNNER && !line.file.starts_with("crates/policy/"));

    assert_none(&lines);
}

#[test]
fn core_and_policy_use_no_io_and_no_clock() {
    let impure = [
        r"\bstd::(\{[^}]*\b|os::unix::)?(fs|io|net|process|env|thread)\b",
        r"\b(Instant|SystemTime)\b|::now\b|\bnew_v4\b|TimeZone::system|\be?print(ln)?!",
        r"\.(exists|try_exists|canonicalize|is_dir|is_file|is_symlink|read_dir|read_link|(symlink_)?metadata)\(\)",
    ];
    let mut lines = search(&impure.join("|"));
    assert!(lines.iter().any(|line| line.file.starts_with("crates/keeper/")));

    let is_pure =
        |file: &str| file.starts_with("crates/core/") || file.starts_with("crates/policy/");
    lines.retain(|line| is_pure(&line.file) && !line.is_comment());

    assert_none(&lines);
}

#[test]
fn only_the_platform_crate_names_what_only_one_system_has() {
    let calls = r"/proc\b|/sys/|SI_KERNEL|[pP]idfd|prctl|subreaper|death_signal|(?i:inotify)|O_PATH|OFlags::PATH|PEERCRED|peer_?cred|abstract_name|os::linux|target_os|libc::|current_exe|RecommendedWatcher";
    let programs = r"notify-send|xdg-open|systemd|systemctl|bwrap|osascript|caffeinate|launchctl";
    let mut lines = search(&format!("{calls}|{programs}"));
    assert!(lines.iter().any(|line| line.file.starts_with("crates/platform/")));

    lines.retain(|line| !line.file.starts_with("crates/platform/") && !line.is_comment());
    // The policy reads command lines, and starts nothing.
    lines.retain(|line| !line.file.starts_with("crates/policy/"));

    assert_none(&lines);
}

#[test]
fn no_command_needs_a_tool_or_an_option_that_macos_lacks() {
    let tools = "timeout|flock|setsid|stdbuf|nproc|tac|sha256sum|md5sum|getent|unshare|ionice";
    let options =
        r"sed -[ir]|readlink -[em]|stat -c|date -d|grep -P|xargs -d|env -C|find .*-printf";
    let common = "cp|mv|rm|ln|ls|mkdir|mktemp|env|date|stat|sed|head|tail|sort|du|ps|sleep|cat";
    let pattern = Regex::new(&format!(
        r#"(new|command|find_on_path)\("({tools})"|("|[;&|] |exec )(({tools}) [-\d{{$]|{options}|({common}) --\w)"#
    ))
    .unwrap();
    for line in [r#"Command::new("timeout")"#, r#""exec timeout 5 {lk}""#, r#""a && cp --reflink""#]
    {
        assert!(pattern.is_match(line), "{line}");
    }
    let mut lines = search(pattern.as_str());

    // These read command lines, and start nothing.
    lines.retain(|line| {
        !["crates/policy/", "crates/checks/"].iter().any(|it| line.file.starts_with(it))
    });

    assert_none(&lines);
}

#[test]
fn an_uninstall_knows_each_name_in_the_state_folder() {
    let joined = r#"state\.join\("([^"/]+)"#;
    let (mut lines, name) = (search(joined), Regex::new(joined).unwrap());
    assert!(lines.len() > 10);

    let is_known = |found: &str| baton_config::STATE_NAMES.split(' ').any(|it| it == found);
    lines.retain(|line| !is_known(&name.captures(&line.text).unwrap()[1]));

    assert_none(&lines);
}
