//! Where the programs under test are, and the tools that `scripts/test` installs.
//!
//! That script tells what to install from a test's name and its nextest group. The functions here
//! fail a test that uses more, also on a machine that has every tool.

use std::path::{Path, PathBuf};

/// The folder with `lk` and `memprove`: the one that `BATON_TEST_PROGRAMS` names, or else the
/// nearest one above the running test or example.
pub fn binaries() -> PathBuf {
    if let Some(folder) = std::env::var_os("BATON_TEST_PROGRAMS") {
        return present(Path::new(&folder));
    }
    let current = std::env::current_exe().expect("the running program has a path");
    let found = current.ancestors().skip(1).find(|folder| folder.join("memprove").is_file());
    found.expect("`memprove` is not built: run `cargo build`").to_owned()
}

/// The pinned Claude Code. A machine's own client is never used.
pub fn claude() -> PathBuf {
    assert_not_quick("claude");
    match std::env::var_os("BATON_TEST_CLAUDE") {
        Some(path) => present(&PathBuf::from(path)),
        None => installed("claude/claude"),
    }
}

/// The oldest Claude Code that Baton accepts.
pub fn oldest_claude() -> PathBuf {
    assert_test_name_has("oldest_claude");
    installed("oldest-claude/claude")
}

/// The pinned Codex, which needs the files of its package beside it.
pub fn codex() -> PathBuf {
    assert_not_quick("codex");
    match std::env::var_os("BATON_TEST_CODEX") {
        Some(path) => present(&PathBuf::from(path)),
        None => installed("codex/codex"),
    }
}

pub fn zellij() -> PathBuf {
    assert_test_name_has("zellij");
    installed("zellij/bin/zellij")
}

pub fn gitea() -> PathBuf {
    assert_test_name_has("gitea");
    installed("gitea/bin/gitea")
}

/// GitHub's OpenAPI description of its Enterprise Server.
pub fn github_description() -> PathBuf {
    assert_test_name_has("github");
    installed("github-api/description.json")
}

/// The oldest git that Baton works with.
pub fn oldest_git() -> PathBuf {
    assert_test_name_has("oldest_git");
    installed("oldest-git/bin/git")
}

pub fn mise() -> PathBuf {
    assert_test_name_has("_mise");
    installed("mise/bin/mise")
}

/// The folder whose `node_modules` holds `@modelcontextprotocol/sdk`.
pub fn mcp_sdk() -> PathBuf {
    assert_test_name_has("mcp");
    installed("mcp-sdk")
}

/// The folder, for `PYTHONPATH`, that holds pytest and `bin/pytest`.
pub fn pytest() -> PathBuf {
    assert_test_name_has("eval::");
    installed("pytest")
}

pub fn jest() -> PathBuf {
    assert_test_name_has("eval::");
    installed("jest/node_modules/.bin/jest")
}

/// The programs of the toolchain that built this, by name. Rustup's proxies need the real home.
pub fn rust_toolchain() -> [(&'static str, PathBuf); 5] {
    assert_not_quick("cargo");
    ["cargo", "rustc", "rustdoc", "cargo-fmt", "rustfmt"]
        .map(|name| (name, present(&Path::new(env!("CARGO")).with_file_name(name))))
}

pub fn chromium() -> PathBuf {
    assert_test_name_has("app::");
    system("chromium")
}

pub fn firefox() -> PathBuf {
    assert_test_name_has("firefox");
    system("firefox-esr")
}

pub fn xdg_open() -> PathBuf {
    assert_test_name_has("xdg_open");
    system("xdg-open")
}

/// A program of this machine. The system's folders come before `PATH`, whose version managers'
/// shims and wrappers need an environment that a scene does not have.
pub fn system(name: &str) -> PathBuf {
    if !["git", "sh", "sleep", "cat", "touch"].contains(&name) {
        assert_not_quick(name);
    }
    if let Some(git) = std::env::var_os("BATON_TEST_GIT").filter(|_| name == "git") {
        return present(Path::new(&git));
    }
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = SYSTEM_FOLDERS.iter().map(PathBuf::from).chain(std::env::split_paths(&path));
    let found = folders.map(|folder| folder.join(name)).find(|program| program.is_file());
    found.unwrap_or_else(|| panic!("`{name}` is missing: run scripts/test, which installs it"))
}

pub(crate) const SYSTEM_FOLDERS: [&str; 2] = ["/usr/bin", "/bin"];

/// Whether the running test is one of `scripts/test --quick`, which have only git and the shell.
pub(crate) fn is_quick_test() -> bool {
    std::env::var("NEXTEST_TEST_GROUP").is_ok_and(|group| group == "quick")
}

fn assert_not_quick(tool: &str) {
    assert!(
        !is_quick_test(),
        "this test needs {tool}: take it out of the group `quick` in .config/nextest.toml"
    );
}

pub(crate) fn assert_test_name_has(word: &str) {
    if let Ok(name) = std::env::var("NEXTEST_TEST_NAME") {
        assert!(
            name.contains(word),
            "put `{word}` in the name or module path of {name}, so that scripts/test installs its tools"
        );
    }
}

fn installed(path: &str) -> PathBuf {
    present(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/tools").join(path))
}

fn present(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        panic!("{} is missing: run scripts/test, which installs it", path.display())
    })
}

/// Whether `scripts/test --portable` has put every scene on the portable platform.
pub fn is_portable() -> bool {
    std::env::var_os("BATON_TEST_PORTABLE").is_some()
}
