//! Setting a scene up.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use serde_json::json;

use super::engine::Engine;
use super::{Scene, path};
use crate::{Model, tools};

const API_KEY: &str = "sk-ant-dummy-key-for-the-scripted-model";

const CODEX_KEY_VARIABLE: &str = "OPENAI_API_KEY";

const FIXED: [(&str, &str); 10] = [
    ("ANTHROPIC_API_KEY", API_KEY),
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    // A suggestion is asked for with the tools, so it would take a turn's reply.
    ("CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION", "false"),
    ("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1"),
    ("DISABLE_AUTOUPDATER", "1"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("LANG", "C.UTF-8"),
    ("SHELL", "/bin/bash"),
    ("TERM", "xterm-256color"),
    ("TZ", "UTC"),
];

const FOLDERS: [(&str, &str); 9] = [
    ("HOME", "home"),
    ("XDG_CACHE_HOME", "home/.cache"),
    ("XDG_CONFIG_HOME", "home/.config"),
    ("XDG_DATA_HOME", "home/.local/share"),
    ("XDG_STATE_HOME", "home/.local/state"),
    ("XDG_RUNTIME_DIR", "run"),
    ("TMPDIR", "tmp"),
    ("TMUX_TMPDIR", "mux"),
    ("ZELLIJ_SOCKET_DIR", "zellij"),
];

#[must_use]
pub struct SceneBuilder {
    folder: String,
    project: Project,
    trusted: bool,
    engine: Engine,
    has_both_engines: bool,
    files: BTreeMap<String, String>,
    env: BTreeMap<String, OsString>,
}

#[derive(PartialEq)]
enum Project {
    Committed,
    NoCommit,
    Plain,
}

impl Scene {
    /// A trusted git repository on `main`, with `README.md` in its one commit.
    #[expect(clippy::new_without_default, reason = "a default should not start a server")]
    pub fn new() -> Self {
        Self::builder().build()
    }

    pub fn builder() -> SceneBuilder {
        SceneBuilder::new()
    }
}

impl SceneBuilder {
    fn new() -> Self {
        Self {
            folder: "project".to_owned(),
            project: Project::Committed,
            trusted: true,
            engine: Engine::Claude,
            has_both_engines: false,
            files: BTreeMap::from([("README.md".to_owned(), "# A project\n".to_owned())]),
            env: BTreeMap::new(),
        }
    }

    /// The name of the project's folder.
    pub fn folder(self, name: &str) -> Self {
        Self { folder: name.to_owned(), ..self }
    }

    /// A folder that is no git repository.
    pub fn plain(self) -> Self {
        Self { project: Project::Plain, ..self }
    }

    /// A git repository that has no commit yet.
    pub fn no_commit(self) -> Self {
        Self { project: Project::NoCommit, ..self }
    }

    /// The only engine on `PATH`, or with [`Self::both_engines`] the default one.
    pub fn engine(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }

    /// Puts Claude Code and Codex on `PATH`.
    pub fn both_engines(self) -> Self {
        Self { has_both_engines: true, ..self }
    }

    /// An engine in a terminal will ask whether to trust the project.
    pub fn untrusted(self) -> Self {
        Self { trusted: false, ..self }
    }

    /// A file of the project, and of its first commit. `README.md` is always there.
    pub fn file(mut self, path: &str, content: &str) -> Self {
        self.files.insert(path.to_owned(), content.to_owned());
        self
    }

    /// A variable for every command and pane.
    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.env.insert(name.to_owned(), value.into());
        self
    }

    /// Keeps npm and cargo from asking their registries for anything.
    pub fn without_registries(self) -> Self {
        self.env("npm_config_offline", "true")
            .env("npm_config_audit", "false")
            .env("npm_config_update_notifier", "false")
            .env("CARGO_NET_OFFLINE", "true")
    }

    pub fn build(self) -> Scene {
        // Not under TMPDIR, which can be too long for the sockets that go in here.
        let keep =
            tempfile::Builder::new().prefix("scene").tempdir_in("/tmp").expect("/tmp is writable");
        let root = keep.path().canonicalize().expect("the scene's folder exists");
        let (model, project) = (Model::start(), root.join(&self.folder));
        let mut env = BTreeMap::from(FIXED.map(|(name, value)| (name.to_owned(), value.into())));
        for (name, folder) in FOLDERS {
            create(&root.join(folder));
            env.insert(name.to_owned(), root.join(folder).into());
        }
        create(&root.join("bin"));
        create(&project);
        let search = format!("{}/bin:{}", root.display(), path::system_programs().display());
        env.insert("PATH".to_owned(), search.into());
        env.insert("ANTHROPIC_BASE_URL".to_owned(), model.url().into());
        let Self { engine, has_both_engines, .. } = self;
        let has_codex = has_both_engines || engine.is_codex();
        if has_codex {
            env.insert(CODEX_KEY_VARIABLE.to_owned(), "dummy-key-for-the-scripted-model".into());
            // Codex's interface asks GitHub for announcements. This keeps that on loopback.
            env.insert("HTTPS_PROXY".to_owned(), model.url().into());
            env.insert("NO_PROXY".to_owned(), "127.0.0.1,localhost".into());
        }
        if tools::is_portable() {
            env.insert("BATON_PLATFORM".to_owned(), "portable".into());
        }
        env.extend(self.env);
        let scene = Scene { model, engine, has_both_engines, root, project, env, _keep: keep };

        link_programs(&scene);
        write_home_files(&scene, self.trusted);
        if has_codex {
            scene.link("codex", tools::codex());
            write_codex_config(&scene, self.trusted);
        }
        if has_both_engines && engine.is_codex() {
            scene.configure("");
        }
        for (path, content) in &self.files {
            scene.write(path, content);
        }
        if self.project != Project::Plain {
            scene.git(["init", "--quiet", "--initial-branch=main"]).ok();
        }
        if self.project == Project::Committed {
            scene.commit("Start the project");
        }
        scene
    }
}

fn create(folder: &Path) {
    DirBuilder::new().recursive(true).mode(0o700).create(folder).expect("the scene is writable");
}

fn link_programs(scene: &Scene) {
    for name in ["lk", "memprove"] {
        scene.link(name, tools::binaries().join(name));
    }
    scene.link("git", tools::system("git"));
    if !tools::is_quick_test() {
        for name in ["tmux", "bwrap"] {
            scene.link(name, tools::system(name));
        }
        if scene.has_both_engines || !scene.engine.is_codex() {
            scene.link("claude", tools::claude());
        }
    }
}

fn write_codex_config(scene: &Scene, trusted: bool) {
    let model = if scene.engine == Engine::CodexDirect { "model = \"gpt-5.5\"\n" } else { "" };
    let url = scene.model.url();
    let mut config = format!(
        r#"{model}model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
plugins = false

[notice.model_migrations]
"gpt-5.5" = "gpt-6-sol"

[model_providers.scripted]
name = "Scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "{CODEX_KEY_VARIABLE}"
request_max_retries = 0
stream_max_retries = 0
"#
    );
    if trusted {
        config += &format!("\n[projects.{}]\ntrust_level = \"trusted\"\n", json!(scene.project));
    }
    scene.write(scene.codex_config(), config);
}

fn write_home_files(scene: &Scene, trusted: bool) {
    let project = scene.project.to_string_lossy();
    let client = json!({
        "hasCompletedOnboarding": true,
        "customApiKeyResponses": { "approved": [&API_KEY[API_KEY.len() - 20..]], "rejected": [] },
        "projects": if trusted { json!({ project: { "hasTrustDialogAccepted": true } }) } else { json!({}) },
    });
    scene.write(scene.home().join(".claude.json"), format!("{client:#}\n"));
    // The system's profile gives a login shell the machine's PATH.
    let search = scene.env["PATH"].to_string_lossy().replace('\'', r"'\''");
    scene.write(scene.home().join(".profile"), format!("export PATH='{search}'\nPS1='$ '\n"));
    // A server that exits with its last pane would race with the command that opens the next.
    let tmux = "set -s exit-empty off\nset -s escape-time 0\nset -g default-size 200x50\n";
    scene.write(scene.home().join(".tmux.conf"), tmux);
}
