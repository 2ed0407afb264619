//! The checks that no rule relaxes: Baton's own files, and the user-only `lk` commands.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use baton_core::call::Level;

use crate::finding::{Basis, Finding};
use crate::paths::Resolver;
use crate::run::RunInfo;
use crate::step::{Access, ResolvedPath, Step, StepKind};
use crate::words::{UNKNOWN, base_name, in_list};

const READING_VERBS: &str =
    "runs show logs diff path status inbox wait policy doctor help workflows completions";

/// Where `lk` is not the program but a later word, it counts only if one of these follows it.
const CHANGING_VERBS: &str = "init run adopt pr approve answer deny steer take-over hand-back pause \
    resume switch check finish abort land update clean trust untrust daemon app trigger rerun \
    enable disable start stop uninstall";

pub(crate) fn findings(steps: &[Step], run: &RunInfo, paths: &mut Resolver<'_>) -> Vec<Finding> {
    if let Some(step) = steps.iter().find(|step| runs_user_only_command(step)) {
        let reason = "that lk command is the person's: an agent may only read with lk";
        let denial = Finding::new(step.subject(), Level::Deny, "floor:verbs", reason, Basis::Floor);
        return vec![denial];
    }
    if let Some(refusal) = deny_secret_access(steps, run, paths) {
        return vec![refusal];
    }
    let mut writes = steps
        .iter()
        .flat_map(|step| step.accesses.iter().map(move |file| (step, file)))
        .filter(|(_, file)| file.access != Access::Read)
        .peekable();
    if writes.peek().is_none() {
        return Vec::new();
    }
    let protected = protected_paths(run, paths);
    let hit = writes.find_map(|(step, file)| {
        let target = file.path.as_ref()?;
        let guarded = protected
            .iter()
            .find(|guarded| may_change(file.access, target, guarded, run, paths))?;
        let verb = if file.access == Access::Mention { "may change" } else { "would change" };
        let reason = format!("it {verb} {}, which is part of Baton's floor", guarded.display());
        Some(Finding::new(step.subject(), Level::AskFirst, "floor:files", &reason, Basis::Floor))
    });
    hit.into_iter().collect()
}

/// Denies any access to a secret path. That includes a write, since an approved one runs outside
/// the sandbox and the agent gets its output.
fn deny_secret_access(steps: &[Step], run: &RunInfo, paths: &mut Resolver<'_>) -> Option<Finding> {
    let secret: Vec<_> = run.secret.iter().map(|path| paths.resolve(path)).collect();
    let is_secret = |target: &ResolvedPath| secret.iter().any(|it| is_within(&target.real, it));
    let names_it = |step: &&Step| step.accesses.iter().flat_map(|file| &file.path).any(is_secret);
    let step = steps.iter().find(names_it)?;
    let reason = "the personal config contains the password of the team's ledger";
    Some(Finding::new(step.subject(), Level::Deny, "floor:password", reason, Basis::Floor))
}

/// Returns each protected path as written, with its parent resolved, and fully resolved.
pub(crate) fn protected_paths(run: &RunInfo, paths: &mut Resolver<'_>) -> Vec<PathBuf> {
    let mut all: Vec<_> = (run.protected.iter())
        .flat_map(|path| [path.clone(), paths.resolve_parent(path), paths.resolve(path)])
        .collect();
    all.dedup();
    all
}

fn may_change(
    access: Access,
    target: &ResolvedPath,
    guarded: &Path,
    run: &RunInfo,
    paths: &mut Resolver<'_>,
) -> bool {
    // Where state and data share a folder, the workdir itself lies under the state.
    let inside = |path: &Path| {
        is_within(path, guarded)
            && !(run.workdir.starts_with(guarded) && path.starts_with(&run.workdir))
    };
    let above = is_within(guarded, &target.real);
    inside(&target.real)
        || inside(&target.written)
        || match access {
            Access::WriteTree | Access::Remove => {
                above && (target.real != run.workdir || paths.exists(guarded))
            }
            Access::AddFiles => above && !run.is_work_area(&target.real),
            _ => false,
        }
}

/// Whether `path` is `folder` or under it, on a disk that ignores case too, as a Mac's does.
fn is_within(path: &Path, folder: &Path) -> bool {
    let mut names = path.iter();
    folder.iter().all(|wanted| {
        let lower = |name: &OsStr| name.to_string_lossy().to_lowercase();
        names.next().is_some_and(|name| {
            name.eq_ignore_ascii_case(wanted)
                || !(name.is_ascii() && wanted.is_ascii()) && lower(name) == lower(wanted)
        })
    })
}

fn runs_user_only_command(step: &Step) -> bool {
    if matches!(step.kind, StepKind::Files | StepKind::Redirection | StepKind::Wrapper { .. }) {
        return false;
    }
    let as_program = step.kind == StepKind::Program;
    if as_program && step.words.first().is_some_and(|program| program == "git") {
        return false;
    }
    let mut mentions = step
        .words
        .iter()
        .enumerate()
        .filter(|(_, word)| base_name(word).eq_ignore_ascii_case("lk"));
    mentions.any(|(index, _)| {
        let after = step.words[index + 1..].iter().map(String::as_str);
        if as_program && index == 0 {
            has_changing_verb(&after.collect::<Vec<_>>(), |verb| !in_list(verb, READING_VERBS))
        } else {
            let listed = |verb: &str| in_list(verb, CHANGING_VERBS) || verb.starts_with("__");
            has_changing_verb(&after.take(4).collect::<Vec<_>>(), listed)
        }
    })
}

fn has_changing_verb(args: &[&str], is_changing: impl Fn(&str) -> bool) -> bool {
    match args {
        [verb, "--help" | "-h"] if !verb.contains(UNKNOWN) => false,
        ["daemon", "status", ..] | ["trigger", "explain", ..] => false,
        _ => args.iter().find(|arg| !arg.starts_with('-')).is_some_and(|verb| is_changing(verb)),
    }
}
