//! Installs that would make the agent's own commands run the checkout's code.

use baton_testkit::{DEADLINE, Scene, SceneBuilder, bash, text};

use crate::runs::support::{assert_has, assert_lacks};

/// A build backend that needs nothing from a registry, and makes editable wheels.
const BACKEND: &str = r#"import os, zipfile
def build_editable(folder, config_settings=None, metadata_directory=None):
    name = "answer-1-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("answer.pth", os.path.abspath("src"))
        wheel.writestr("answer-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: answer\nVersion: 1\n")
        wheel.writestr("answer-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("answer-1.dist-info/RECORD", "")
    return name
"#;
const MANIFEST: &str =
    "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n";

fn project() -> SceneBuilder {
    (Scene::builder().env("PIP_NO_INDEX", "1").env("PYTHONDONTWRITEBYTECODE", "1"))
        .file("py/pyproject.toml", MANIFEST)
        .file("py/backend.py", BACKEND)
        .file("py/src/answer.py", "VALUE = 1\n")
}

/// Runs an agent that edits the code and imports it. Gives what `lk` said and what was imported.
fn edit_and_import(scene: &Scene, python: &str) -> (String, String) {
    let import = format!("{python} -c 'import answer; print(answer.VALUE)'");
    scene.model.script([bash(format!("echo VALUE=2 > py/src/answer.py; {import}")), text("Done.")]);
    // Python is slow to give a new environment its pip.
    let said = scene.lk(["run", "-p", "Go."]).deadline(2 * DEADLINE).ok().stderr;
    (said, scene.model.last().last_tool_result().text.trim().to_owned())
}

fn the_proposed_line_cures_it(scene: &Scene, python: &str) {
    let (said, imported) = edit_and_import(scene, python);
    assert_eq!(imported, "1");
    assert_has(&said, &["an editable install", "the agent's own commands"]);

    let line = said.split('`').find(|part| part.starts_with("setup: ")).unwrap();
    scene.write(".loopkeep/config.yaml", line);
    scene.lk(["trust", "--yes"]).ok();
    let (said, imported) = edit_and_import(scene, python);
    assert_eq!(imported, "2");
    assert_lacks(&said, &["editable"]);
    let changed = scene.git(["diff", "--name-only", "main", "loopkeep/run_000002"]).ok().stdout;
    assert_eq!(changed, "py/src/answer.py\n");
}

#[test]
fn an_editable_install_in_the_users_site_is_named_with_its_cure() {
    let scene = project().build();
    scene.sh("python3 -m pip install --user --break-system-packages -e py").ok();
    the_proposed_line_cures_it(&scene, "python3");
}

#[test]
fn one_in_a_copied_virtual_environment_is_too() {
    let scene = project().file(".gitignore", ".venv\n").file(".worktreeinclude", ".venv\n").build();
    scene.sh("python3 -m venv --without-pip --system-site-packages .venv").ok();
    scene.sh(".venv/bin/python -m pip install -e py").ok();
    the_proposed_line_cures_it(&scene, ".venv/bin/python");
}

#[test]
fn the_proposed_line_is_shown_whole_after_a_setup_that_leaves_the_install_as_it_is() {
    let scene = project().file(".loopkeep/config.yaml", "setup: 'true'\n").build();
    scene.sh("python3 -m pip install --user --break-system-packages -e py").ok();
    scene.lk(["trust", "--yes"]).ok();

    let said = scene.lk(["run", "-p", "Go."]).ok().stderr;

    assert_has(
        &said,
        &["add this to `setup`", "pip install -e ./py && echo '*' > .venv/.gitignore`"],
    );
}

#[test]
fn a_program_that_npm_has_linked_is_named() {
    let scene = (Scene::builder().without_registries())
        .file("package.json", r#"{"name": "shop", "version": "1.0.0", "bin": "cli.js"}"#)
        .file("cli.js", "#!/usr/bin/env node\n")
        .build();
    assert_lacks(&scene.lk(["run", "-p", "Go."]).ok().stderr, &["own commands"]);
    scene.sh("npm link").env("npm_config_prefix", scene.root()).ok();

    scene.lk(["run", "-p", "Go."]).ok().says("bin/shop leads to").says("own commands");
}
