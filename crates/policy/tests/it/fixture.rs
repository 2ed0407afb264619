//! A policy with a home folder in memory, and short ways to write calls and rules.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use baton_core::call::{Action, Level, RuleId, Ruling, ToolCall, ToolCatalog, ToolName};
use baton_policy::{
    CommandPattern, DefaultLevel, Disk, FileKind, Layer, Matcher, Origin, PathPattern, Policy,
    Rule, RunInfo, ToolPattern,
};

/// The home is under a temporary folder and has a space in it, since both are hard cases.
const HOME: &str = "/tmp/scratch/a home";
pub const LK: &str = "/opt/baton/bin/lk";
pub const PERSONAL: &str = "~/.config/loopkeep/policy.yaml";

pub const TOOLS: ToolCatalog = ToolCatalog {
    bookkeeping: &["update-plan"],
    shell: &["bash"],
    reading: &["read"],
    writing: &["write"],
    others: &["web-fetch"],
    workdir_variables: &["ENGINE_WORKDIR"],
    acting_inputs: &["elsewhere"],
    reads_through_shell: false,
};

#[derive(Default)]
struct MemoryDisk(BTreeMap<PathBuf, FileKind>, BTreeMap<PathBuf, String>);

impl Disk for MemoryDisk {
    fn entry(&self, path: &Path) -> FileKind {
        self.0.get(path).cloned().unwrap_or(FileKind::Missing)
    }

    fn list(&self, folder: &Path, limit: usize) -> Vec<OsString> {
        let children = self.0.keys().filter(|path| path.parent() == Some(folder));
        children.filter_map(|path| path.file_name()).map(Into::into).take(limit).collect()
    }

    fn read(&self, file: &Path) -> Option<String> {
        self.1.get(file).cloned()
    }
}

/// A run in the project `~/shop`.
pub struct Fixture {
    pub policy: Policy,
    disk: MemoryDisk,
}

impl Fixture {
    pub fn in_worktree() -> Self {
        let mut fixture = Self::new(".local/share/baton/worktrees/1");
        fixture.policy.run.git_dir = Some(fixture.path("~/shop/.git"));
        fixture.policy.run.branch = Some("run/1".into());
        fixture
    }

    pub fn in_place() -> Self {
        Self::new("shop")
    }

    /// A run in a worktree, with one trusted layer.
    pub fn with_rules(rules: impl Into<Vec<Rule>>) -> Self {
        let mut fixture = Self::in_worktree();
        fixture.policy.layers.push(layer(rules, None));
        fixture
    }

    fn new(workdir: &str) -> Self {
        let home = Path::new(HOME);
        let protected = ["shop/.loopkeep", ".config/loopkeep", ".local/state/baton", LK];
        let mut run = RunInfo {
            workdir: home.join(workdir),
            root: home.join("shop"),
            home: home.to_owned(),
            worktrees: home.join(".local/share/baton/worktrees"),
            temporary: vec!["/tmp".into(), "/var/tmp".into()],
            protected: protected.map(|path| home.join(path)).into(),
            tools: vec![TOOLS],
            workflow: Some("nightly".into()),
            tags: vec!["deps".into()],
            ..RunInfo::default()
        };
        run.env.set("XDG_STATE_HOME", home.join(".local/state"));
        let mut fixture =
            Self { policy: Policy { layers: Vec::new(), run }, disk: MemoryDisk::default() };
        for file in [
            LK,
            PERSONAL,
            "~/.local/state/baton/ledger.db",
            "~/.local/share/baton/worktrees/1/.git",
            "~/shop/.git/HEAD",
            "~/shop/.loopkeep/policy.yaml",
            "~/shop/src/a.rs",
            ".loopkeep/policy.yaml",
            "src/a.rs",
        ] {
            fixture.add(file, FileKind::File);
        }
        fixture
    }

    fn path(&self, path: &str) -> PathBuf {
        let run = &self.policy.run;
        path.strip_prefix("~/").map_or(run.workdir.join(path), |rest| run.home.join(rest))
    }

    pub fn add(&mut self, path: &str, kind: FileKind) {
        let path = self.path(path);
        self.disk.0.extend(path.ancestors().map(|folder| (folder.to_owned(), FileKind::Folder)));
        self.disk.0.insert(path, kind);
    }

    pub fn write(&mut self, path: &str, text: &str) {
        self.add(path, FileKind::File);
        self.disk.1.insert(self.path(path), text.to_owned());
    }

    pub fn link(&mut self, path: &str, target: &str) {
        self.add(path, FileKind::Link(self.path(target)));
    }

    pub fn judge(&self, call: &ToolCall) -> Ruling {
        self.judge_granted(call, &[])
    }

    pub fn judge_granted(&self, call: &ToolCall, granted: &[RuleId]) -> Ruling {
        self.policy.judge(call, granted, &self.disk).ruling
    }

    pub fn floor(&self, call: &ToolCall) -> Option<Ruling> {
        self.policy.floor(call, &self.disk)
    }

    #[track_caller]
    pub fn check(&self, cases: &[(&str, Level)]) {
        for (line, level) in cases {
            assert_eq!(self.judge(&bash(line)).level, *level, "{line}");
        }
    }
}

/// A call that is made in the workdir.
pub fn call(tool: &str, action: Action) -> ToolCall {
    ToolCall { tool: ToolName(tool.into()), cwd: PathBuf::new(), action }
}

pub fn bash(line: &str) -> ToolCall {
    call("bash", Action::Shell { command: line.into() })
}

/// The cases in one of the files in `lines/`.
pub fn lines(table: &str) -> impl Iterator<Item = String> {
    table.lines().filter(|line| !line.starts_with('#')).map(|line| line.replace('⏎', "\n"))
}

fn origin() -> Origin {
    Origin { file: "policy.yaml".into(), line: 1 }
}

/// A trusted layer.
pub fn layer(rules: impl Into<Vec<Rule>>, default: Option<Level>) -> Layer {
    let default = default.map(|level| DefaultLevel { level, timeout: None, origin: origin() });
    Layer { rules: rules.into(), default, trusted: true }
}

/// A rule with the id `mine`. Its conditions are written `KEY: VALUE, KEY: VALUE`.
pub fn rule(conditions: &str, level: Level) -> Rule {
    let mut matcher = Matcher::default();
    for condition in conditions.split_terminator(", ") {
        match condition.split_once(": ").unwrap() {
            ("tool", tool) => matcher.tools.push(ToolPattern::new(tool).unwrap()),
            ("command", words) => matcher.commands.push(CommandPattern::new(words)),
            ("contains", text) => matcher.contains.push(text.into()),
            ("paths", glob) => matcher.paths.push(PathPattern::new(glob).unwrap()),
            ("workflow", name) => matcher.workflows.push(name.into()),
            ("tags", tag) => matcher.tags.push(tag.into()),
            (key, _) => panic!("a rule has no key {key}"),
        }
    }
    let id = RuleId("mine".into());
    Rule { id, matcher, level, timeout: None, allow_override: true, reason: None, origin: origin() }
}
