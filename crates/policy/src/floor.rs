//! The part of the gate that nothing relaxes: Baton's own files, and the person's verbs.

use std::path::{Path, PathBuf};

use baton_core::call::Level;

use crate::judge::{Basis, Finding};
use crate::paths::Paths;
use crate::site::Site;
use crate::step::{Access, HOLE, Kind, Place, Step, among, base_name};

const READING_VERBS: &str =
    "runs show logs diff path status inbox wait policy doctor help workflows completions";

/// Where `lk` is only one word among many, the next must be one of these to count.
const CHANGING_VERBS: &str = "init run adopt approve answer deny steer take-over hand-back pause \
    resume finish abort land update clean trust untrust daemon app";

pub(crate) fn findings(steps: &[Step], site: &Site, paths: &mut Paths<'_>) -> Vec<Finding> {
    if let Some(step) = steps.iter().find(|step| speaks_for_the_person(step)) {
        let reason = "that lk command is the person's: an agent may only read with lk";
        return vec![Finding::new(
            step.subject(),
            Level::Deny,
            "floor:verbs",
            reason,
            Basis::Floor,
        )];
    }
    if let Some(refusal) = secret(steps, site, paths) {
        return vec![refusal];
    }
    let mut writes = steps
        .iter()
        .flat_map(|step| step.touches.iter().map(move |touch| (step, touch)))
        .filter(|(_, touch)| touch.access != Access::Read)
        .peekable();
    if writes.peek().is_none() {
        return Vec::new();
    }
    let protected = protected(site, paths);
    let hit = writes.find_map(|(step, touch)| {
        let place = touch.place.as_ref()?;
        let kept = protected.iter().find(|kept| reaches(touch.access, place, kept, site, paths))?;
        let verb = if touch.access == Access::Name { "may change" } else { "would change" };
        let reason = format!("it {verb} {}, which is part of Baton's floor", kept.display());
        Some(Finding::new(step.subject(), Level::AskFirst, "floor:files", &reason, Basis::Floor))
    });
    hit.into_iter().collect()
}

/// A write counts too: once approved it runs outside the sandbox, and the agent gets its output.
fn secret(steps: &[Step], site: &Site, paths: &mut Paths<'_>) -> Option<Finding> {
    let secret: Vec<_> = site.secret.iter().map(|path| paths.resolve(path)).collect();
    let is_secret = |place: &Place| secret.contains(&place.real);
    let names_it = |step: &&Step| step.touches.iter().flat_map(|touch| &touch.place).any(is_secret);
    let step = steps.iter().find(names_it)?;
    let reason = "the person's own config holds the password of the team's ledger";
    Some(Finding::new(step.subject(), Level::Deny, "floor:password", reason, Basis::Floor))
}

/// Each protected path as it is spelled, as the link that it may be, and as where that leads.
pub(crate) fn protected(site: &Site, paths: &mut Paths<'_>) -> Vec<PathBuf> {
    let mut all: Vec<_> = (site.protected.iter())
        .flat_map(|path| [path.clone(), paths.resolve_parent(path), paths.resolve(path)])
        .collect();
    all.dedup();
    all
}

fn reaches(access: Access, place: &Place, kept: &Path, site: &Site, paths: &mut Paths<'_>) -> bool {
    // Where state and data share a folder, the workdir itself lies under the state.
    let inside = |path: &Path| {
        path.starts_with(kept)
            && !(site.workdir.starts_with(kept) && path.starts_with(&site.workdir))
    };
    let above = kept.starts_with(&place.real);
    inside(&place.real)
        || inside(&place.spelled)
        || match access {
            Access::Tree | Access::Remove => {
                above && (place.real != site.workdir || paths.exists(kept))
            }
            Access::Fill => above && !site.owns(&place.real),
            _ => false,
        }
}

fn speaks_for_the_person(step: &Step) -> bool {
    if matches!(step.kind, Kind::Files | Kind::Redirection | Kind::Wrapper { .. }) {
        return false;
    }
    let as_program = step.kind == Kind::Program;
    if as_program && step.words.first().is_some_and(|program| program == "git") {
        return false;
    }
    let mut mentions = step.words.iter().enumerate().filter(|(_, word)| base_name(word) == "lk");
    mentions.any(|(index, _)| {
        let after = step.words[index + 1..].iter().map(String::as_str);
        if as_program && index == 0 {
            changes(&after.collect::<Vec<_>>(), |verb| !among(verb, READING_VERBS))
        } else {
            let listed = |verb: &str| among(verb, CHANGING_VERBS) || verb.starts_with("__");
            changes(&after.take(4).collect::<Vec<_>>(), listed)
        }
    })
}

fn changes(args: &[&str], is_changing: impl Fn(&str) -> bool) -> bool {
    match args {
        [verb, "--help" | "-h"] if !verb.contains(HOLE) => false,
        ["daemon", "status", ..] => false,
        _ => args.iter().find(|arg| !arg.starts_with('-')).is_some_and(|verb| is_changing(verb)),
    }
}
