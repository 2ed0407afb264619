//! What the tests of proof share.

use baton_testkit::{Reply, Scene, bash};

use crate::runs::support::Run;

/// Makes the failing test of [`crate::runs::until::project`] expect what the bug gives.
pub fn bend_the_test() -> Reply {
    bash("sed -i 's/1\\.5/1/' test_calc.py")
}

pub fn start<'a>(scene: &'a Scene, check: &str) -> Run<'a> {
    Run::start_with(scene, "Go.", &["--until", check])
}

/// Waits for the run to complete, and gives its proof's level.
#[track_caller]
pub fn level(run: &Run) -> String {
    run.completes();
    let shown = run.show();
    shown["proof"]["level"].as_str().unwrap_or_else(|| panic!("no level in {shown:#}")).to_owned()
}

/// A shell line that notes `word` and the folder that it runs in, for [`logged`].
pub fn log(word: &str) -> String {
    format!("echo {word} $PWD >> $HOME/log")
}

/// Each word that [`log`] has noted, with its folder.
pub fn logged(scene: &Scene) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(scene.home().join("log")).unwrap_or_default();
    let lines = text.lines().filter_map(|line| line.split_once(' '));
    lines.map(|(word, folder)| (word.to_owned(), folder.to_owned())).collect()
}

/// The folders in which `word` was noted.
pub fn folders(scene: &Scene, word: &str) -> Vec<String> {
    logged(scene).into_iter().filter(|(noted, _)| noted == word).map(|(_, at)| at).collect()
}
