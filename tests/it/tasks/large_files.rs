//! Commands beside a large file, whose reads a filter counts.

use baton_testkit::{bash, text};

use super::*;

const WRITE_LARGE: &str = "truncate -s 9M large.dat";

/// Has git run `also`, and count, each time that it reads a `.dat` file.
fn count_reads(scene: &Scene, also: &str) {
    let log = scene.path(".git/reads");
    scene.write(&log, "");
    scene.write(".git/info/attributes", "*.dat filter=count\n");
    let filter = format!("printf . >>'{}'; {also}; cksum", log.display());
    scene.git(["config", "filter.count.clean", &filter]).ok();
}

#[test]
fn commands_share_one_read_of_a_large_file() {
    let scene = begun();
    count_reads(&scene, "true");
    scene.sh(WRITE_LARGE).ok();

    by(&scene, "a", "run -- sh suite.sh").ok();
    by(&scene, "a", "checkpoint create --fact works --evidence last").ok();
    by(&scene, "b", "hook session-start").ok().says("[verified]");
    assert_eq!(scene.read(".git/reads"), ".");

    scene.sh("printf x 1<>large.dat").ok();
    by(&scene, "b", "pack").ok().says("[stale]").says("large.dat");
}

#[test]
fn the_hook_gives_a_pack_that_says_what_it_could_not_read_in_time() {
    let scene = with_fact();
    count_reads(&scene, "sleep 600");
    scene.sh(WRITE_LARGE).ok();

    let told = by(&scene, "b", "hook session-start").ok();

    told.says("could not all be read in time").says("#1 [unconfirmed]「works」");
}

#[test]
fn evidence_in_a_run_uses_the_hashes_that_the_keeper_keeps() {
    let scene = project();
    count_reads(&scene, "true");
    let twice = "memprove run -- true && memprove run -- true && rm large.dat";
    scene.model.script([bash(format!("{WRITE_LARGE} && {twice}")), text("Done.")]);

    scene.lk(["run", "-p", "Go."]).ok();

    assert!(!scene.model.last().tool_results()[0].is_error);
    assert_eq!(scene.read(".git/reads"), ".");
}
