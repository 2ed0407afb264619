//! The `setup` line that `lk init` proposes.

use baton_testkit::Scene;

use crate::runs::support::{assert_has, assert_lacks};

const CONFIG: &str = ".loopkeep/config.yaml";

#[test]
fn init_proposes_a_setup_line_from_the_lockfiles_until_there_is_one() {
    let lockfiles = ["package-lock.json", "pnpm-lock.yaml", "uv.lock"];
    let scene = lockfiles.iter().fold(Scene::builder(), |scene, name| scene.file(name, "")).build();
    let line = "setup: pnpm install --frozen-lockfile && uv sync --locked";
    scene.lk(["init"]).ok().says("uncomment").says(line);
    assert_has(&scene.read(CONFIG), &[&format!("\n#{line}\n")]);

    scene.write(CONFIG, "budget: { steps: 5 }\n");
    scene.lk(["init"]).ok().says("add this line").says(line);
    scene.write(CONFIG, line);
    assert_lacks(&scene.lk(["init"]).ok().stderr, &["setup"]);
    scene.lk(["trust"]).ok().says(line);
}
