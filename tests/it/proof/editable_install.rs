//! A check that reaches the code through the checkout's path must find the run's code there.

use baton_testkit::{Scene, bash, text};

use super::support::{level, start};
use crate::runs::support::assert_has;

const CODE: &str = "src/answer.py";
const TEST: &str = "import unittest, answer

class Answer(unittest.TestCase):
    def test_it(self):
        self.assertEqual(answer.VALUE, 42)
";

fn project() -> Scene {
    Scene::builder()
        .file(".gitignore", ".venv\n")
        .file(".worktreeinclude", ".venv\n")
        .file(CODE, "VALUE = 42\n")
        .file("test_answer.py", TEST)
        .build()
}

/// Writes what `pip install -e` does into the folder that the command prints.
fn install(scene: &Scene, print_site: &str) {
    let site = scene.sh(print_site).run().stdout;
    scene
        .write(format!("{}/answer.pth", site.trim()), format!("{}\n", scene.path("src").display()));
}

fn a_broken_change_fails_and_a_fix_passes(scene: &Scene, python: &str) {
    let check = format!("{python} -B -m unittest");
    scene.model.script([
        bash(format!("echo 'VALUE = 7' > {CODE}")),
        text("Done."),
        bash(format!("echo 'VALUE = 6 * 7' > {CODE}")),
    ]);
    assert_eq!(level(&start(scene, &check)), "confirmed");
    assert_has(&scene.model.last().text(), &["The work is not done", "7 != 42"]);

    scene.write(CODE, "VALUE = 41\n");
    scene.commit("Break the checkout");
    scene.model.script([bash(format!("echo 'VALUE = 42' > {CODE}"))]);
    assert_eq!(level(&start(scene, &check)), "confirmed");
    assert_eq!(scene.read(CODE), "VALUE = 41\n");
}

#[test]
fn one_in_the_users_site_leads_to_the_runs_code() {
    let scene = project();
    install(&scene, "python3 -m site --user-site");

    a_broken_change_fails_and_a_fix_passes(&scene, "python3");
}

#[test]
fn one_in_a_copied_venv_leads_to_the_runs_code() {
    let scene = project();
    scene.sh("python3 -m venv --without-pip .venv").ok();
    install(&scene, ".venv/bin/python -c 'import site; print(site.getsitepackages()[0])'");

    a_broken_change_fails_and_a_fix_passes(&scene, ".venv/bin/python");
}

#[test]
fn with_no_sandbox_it_is_said_and_a_broken_change_is_not_confirmed() {
    let scene = project();
    install(&scene, "python3 -m site --user-site");
    scene.unlink("bwrap");
    scene.model.script([bash(format!("echo 'VALUE = 7' > {CODE}"))]);

    let run = start(&scene, "python3 -B -m unittest");

    assert_eq!(level(&run), "unconfirmed");
    run.lk("show").ok().says("an editable install");
}
