//! Commands beside a large file, and beside many files.

use std::fs::File;
use std::io::Write;

use baton_testkit::Scene;

use crate::ledger::ROUND;
use crate::measure::{at_most, interleaved, process};

/// Writes an untracked file of 500 MB into the checkout.
pub fn write_large_file(scene: &Scene) {
    let mut megabyte = vec![0; 1_000_000];
    fastrand::fill(&mut megabyte);
    let mut file = File::create(scene.path("dump.bin")).unwrap();
    (0..500).for_each(|_| file.write_all(&megabyte).unwrap());
    file.sync_all().unwrap();
}

fn write_files(scene: &Scene, files: usize) {
    (0..files).for_each(|n| scene.write(format!("src/{}/{n}.txt", n / 100), n.to_string()));
    scene.git(["config", "gc.auto", "0"]).ok();
    scene.commit("Many files");
}

fn record_a_fact(scene: &Scene) {
    scene.memprove(["begin", "--new-task", "Import CSV"]).ok();
    scene.sh(ROUND).ok();
    scene.memprove(["pack"]).ok().says("[verified]");
}

pub fn large_file() {
    let (with, without) = (Scene::new(), Scene::new());
    write_large_file(&with);
    [&with, &without].into_iter().for_each(record_a_fact);
    let pack = |scene: &Scene| process(scene.memprove(["pack"]), None);
    let [with, without] = interleaved(50, [&mut || pack(&with), &mut || pack(&without)]);
    let work = "`memprove pack` beside an unchanged 500 MB untracked file";
    at_most(work, with, ("without it", without), 3.0);
}

pub fn large_repository() {
    let scene = Scene::new();
    write_files(&scene, 50_000);
    // Files as new as the index are read again by every look at them.
    std::thread::sleep(std::time::Duration::from_secs(2));
    scene.git(["update-index", "--refresh"]).ok();
    record_a_fact(&scene);
    let [ours, status] = interleaved(
        20,
        [&mut || process(scene.memprove(["pack"]), None), &mut || {
            process(scene.git(["status"]), None)
        }],
    );
    at_most("`memprove pack`, 50,000 files", ours, ("`git status`", status), 2.0);
}

/// An ended run, whose worktree has this many files for the benchmark to change.
struct ChangedWorktree {
    scene: Scene,
    workdir: String,
    files: usize,
    round: usize,
}

impl ChangedWorktree {
    fn new(files: usize) -> Self {
        let scene = Scene::new();
        write_files(&scene, files);
        scene.lk(["run", "-p", "Go."]).ok();
        let workdir = scene.lk(["show", "1", "--json"]).json()["workdir"].as_str().unwrap().into();
        Self { scene, workdir, files, round: 0 }
    }

    /// Gives every file content that git has never seen, so that the worktree has to be kept.
    fn clean(&mut self) -> std::time::Duration {
        self.round += 1;
        for n in 0..self.files {
            let path = format!("{}/src/{}/{n}.txt", self.workdir, n / 100);
            self.scene.write(path, format!("{n} in round {}", self.round));
        }
        let time = process(self.scene.lk(["clean"]), None);
        assert!(self.scene.exists(&self.workdir));
        time
    }
}

pub fn clean() {
    let (mut many, mut few) = (ChangedWorktree::new(20_000), ChangedWorktree::new(2_000));
    let [of_many, of_few] = interleaved(5, [&mut || many.clean(), &mut || few.clean()]);
    at_most("`lk clean`, 20,000 changed files", of_many, ("with 2,000", of_few), 11.0);
}
