//! Timing, weighing and printing.

use std::num::NonZero;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use baton_testkit::{Cmd, Scene};

/// The median of each, in milliseconds. They take turns, after one round that is not counted.
/// `BATON_BENCH_ROUNDS` replaces the number of rounds.
pub fn interleaved<const N: usize>(
    rounds: usize,
    mut contestants: [&mut dyn FnMut() -> Duration; N],
) -> [f64; N] {
    let chosen = std::env::var("BATON_BENCH_ROUNDS").ok();
    let rounds = chosen.map_or(rounds, |it| {
        it.parse::<NonZero<usize>>().expect("BATON_BENCH_ROUNDS is a number above 0").get()
    });
    let mut times = [const { Vec::new() }; N];
    for _ in 0..=rounds {
        times.iter_mut().zip(&mut contestants).for_each(|(times, run)| times.push(run()));
    }
    times.map(|mut times| {
        times.remove(0);
        times.sort();
        times[rounds / 2].as_secs_f64() * 1e3
    })
}

pub fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let began = Instant::now();
    work();
    began.elapsed()
}

/// A whole process, from its start to its exit, which must be a success.
pub fn process(command: Cmd, input: Option<&Path>) -> Duration {
    let mut command: Command = command.into_std();
    let input = input.map_or(Stdio::null(), |file| std::fs::File::open(file).unwrap().into());
    command.stdin(input).stdout(Stdio::null()).stderr(Stdio::null());
    timed(|| assert!(command.status().unwrap().success(), "{command:?} failed"))
}

/// The most memory that a command held, in MB. Its output goes nowhere.
pub fn peak_mb(scene: &Scene, line: &str) -> f64 {
    let report = scene.root().join("peak");
    let script = format!("/usr/bin/time -f %M -o {} {line} >/dev/null", report.display());
    scene.sh(&script).deadline(Duration::from_secs(600)).ok();
    scene.read(report).trim().parse::<f64>().unwrap() / 1e3
}

/// The native program of `backlog.md`, without the Node.js starter that npm puts before it.
pub fn backlog(scene: &Scene) -> Cmd {
    scene.command(Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tools/backlog/backlog"))
}

fn row(work: &str, ours: &str, beside: &str, result: &str, target: &str, met: bool) {
    println!(
        "| {work} | {ours} | {beside} | {result} | {target} | {} |",
        if met { "met" } else { "**missed**" }
    );
}

fn ms(time: f64) -> String {
    format!("{time:.*} ms", usize::from(time < 100.0) + usize::from(time < 10.0))
}

pub fn at_most(work: &str, ours: f64, (beside, theirs): (&str, f64), times: f64) {
    let (beside, ratio) = (format!("{beside}: {}", ms(theirs)), ours / theirs);
    row(
        work,
        &ms(ours),
        &beside,
        &format!("{ratio:.2}×"),
        &format!("at most {times}×"),
        ratio <= times,
    );
}

pub fn faster(work: &str, ours: f64, (beside, theirs): (&str, f64), times: f64) {
    let (beside, ratio) = (format!("{beside}: {}", ms(theirs)), theirs / ours);
    row(
        work,
        &ms(ours),
        &beside,
        &format!("{ratio:.1}× faster"),
        &format!("at least {times}×"),
        ratio >= times,
    );
}

pub fn under(work: &str, ours: f64, limit: f64, unit: &str) {
    row(work, &format!("{ours:.1} {unit}"), "", "", &format!("under {limit} {unit}"), ours < limit);
}
