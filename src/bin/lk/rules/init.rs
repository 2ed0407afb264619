//! `lk init`: a starter `.loopkeep/` that changes nothing until somebody edits it.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};

use baton::output;
use baton_config::{
    CONFIG, LOCAL_POLICY, LOOPKEEP_STATE, POLICY, project_folder, was_used_by_loopkeep,
};
use baton_core::failure::{Context, Failure};
use baton_core::project::Project;
use baton_core::text;

/// For each language, its lockfiles with the line that installs what they name. The first wins.
const LOCKFILES: &[&[(&str, &str)]] = &[
    &[
        ("pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
        ("bun.lock", "bun install --frozen-lockfile"),
        ("bun.lockb", "bun install --frozen-lockfile"),
        ("yarn.lock", "yarn install --frozen-lockfile"),
        ("npm-shrinkwrap.json", "npm ci"),
        ("package-lock.json", "npm ci"),
    ],
    &[
        ("uv.lock", "uv sync --locked"),
        ("poetry.lock", "poetry install"),
        ("pdm.lock", "pdm sync"),
        ("Pipfile.lock", "pipenv sync --dev"),
    ],
    &[("Gemfile.lock", "bundle install")],
    &[("composer.lock", "composer install")],
    &[("mix.lock", "mix deps.get")],
    &[("Cargo.lock", "cargo fetch --locked")],
    &[("go.sum", "go mod download")],
];

/// The example `setup` line in the starter config, which a proposed one replaces.
const EXAMPLE: &str = "#setup: make setup";

/// Returns the lockfiles in the project's top folder, and the line that installs from them.
fn propose_setup(project: &Project) -> Option<(String, String)> {
    let present = |(name, _): &(&str, &str)| project.root.join(name).is_file();
    let found = LOCKFILES.iter().filter_map(|language| language.iter().copied().find(present));
    let (names, lines): (Vec<_>, Vec<_>) = found.unzip();
    // A plain folder gets no worktree to set up.
    (project.is_git() && !names.is_empty()).then(|| (names.join(", "), lines.join(" && ")))
}

pub fn run(project: &Project) -> Result<(), Failure> {
    let folder = project_folder(project);
    fs::create_dir_all(&folder).context(format_args!("could not create {}", folder.display()))?;
    let loopkeeps = LOOPKEEP_STATE.iter().filter(|_| was_used_by_loopkeep(project));
    // The star is for the files that SQLite keeps beside a database.
    let loopkeeps: String = loopkeeps.map(|name| format!("/{name}*\n")).collect();
    let ignored = format!("{LOCAL_POLICY}\n{loopkeeps}");
    let proposal = propose_setup(project);
    let setup = proposal.as_ref().map_or(EXAMPLE.into(), |(_, line)| format!("#setup: {line}"));
    let config = include_str!("starter/config.yaml").replace(EXAMPLE, &setup);
    let starters = [(POLICY, include_str!("starter/policy.yaml")), (CONFIG, config.as_str())];
    for (name, content) in
        starters.into_iter().chain(project.is_git().then_some((".gitignore", ignored.as_str())))
    {
        let file = folder.join(name);
        let done =
            match File::create_new(&file).and_then(|mut new| new.write_all(content.as_bytes())) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => "kept",
                written => written
                    .map(|()| "created")
                    .context(format_args!("could not write {}", file.display()))?,
            };
        output::line(format_args!("{done} {}", text::one_line(&file.to_string_lossy())));
    }
    let written = fs::read_to_string(folder.join(CONFIG)).unwrap_or_default();
    let is_set =
        written.trim_start_matches('\u{feff}').lines().any(|line| line.starts_with("setup:"));
    if let Some((lockfiles, line)) = proposal.filter(|_| !is_set) {
        let how =
            if written.contains(&setup) { "uncomment this line in" } else { "add this line to" };
        output::progress(format_args!(
            "A new worktree lacks the dependencies in {lockfiles}. To install them for each run, \
             {how} {CONFIG}, then run `lk trust`:\n  setup: {line}"
        ));
    }
    if was_used_by_loopkeep(project) {
        output::progress(
            "loopkeep has used this project. Its history and its trust don't carry over: `lk trust` \
             gives Baton's, and `lk doctor` names the rules that mean less here.",
        );
    }
    output::progress("Try a rule with: lk policy explain bash --command 'git push'");
    Ok(())
}
