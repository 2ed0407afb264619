//! Baton's speed and memory beside its peers. `scripts/bench` builds and runs this.

mod files;
mod gate;
mod ledger;
mod measure;
mod runs;

type Benchmark = (&'static str, fn());

const ALL: [Benchmark; 12] = [
    ("request", runs::request),
    ("hook", gate::hook),
    ("keeper", gate::keeper),
    ("headless", runs::headless),
    ("codex", runs::headless_codex),
    ("take-over", runs::take_over),
    ("pack", ledger::pack),
    ("large-file", files::large_file),
    ("repository", files::large_repository),
    ("clean", files::clean),
    ("lists", ledger::lists),
    ("output", ledger::large_output),
];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    if let Some(unknown) = wanted.iter().find(|name| ALL.iter().all(|(known, _)| known != name)) {
        eprintln!(
            "there is no benchmark `{unknown}`; there are {}",
            ALL.map(|(name, _)| name).join(", ")
        );
        std::process::exit(2);
    }
    println!("| Work | Baton | Beside | Result | Target | |\n|---|---|---|---|---|---|");
    for (_, run) in
        ALL.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|w| w == name))
    {
        run();
    }
}
