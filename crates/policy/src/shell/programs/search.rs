//! `find`, and what other searches may list.

use std::path::PathBuf;

use super::Invocation;
use crate::shell::expand::{Arg, text_of};
use crate::shell::state::{Values, cost, unknown};
use crate::shell::walker::Walker;
use crate::step::{Access, StepKind};
use crate::words::in_list;

/// The placeholder name of a file that a search finds, where only its folder matters.
const SOME_FILE: &str = "…";
const MAX_PROTECTED: usize = 200;

/// A search that is given no root starts in the current folder.
pub(super) fn or_cwd(roots: &[Arg]) -> Vec<Arg> {
    if roots.is_empty() { vec![Arg::new(".")] } else { roots.to_vec() }
}

impl Walker<'_, '_> {
    pub(super) fn find(&mut self, call: Invocation<'_>) -> Option<Values> {
        (call.name == "find").then_some(())?;
        let args =
            &call.args[call.args.iter().take_while(|arg| in_list(&arg.text, "-H -L -P")).count()..];
        let (roots, tests) = args
            .split_at(args.iter().take_while(|arg| !arg.text.starts_with(['-', '(', '!'])).count());
        let roots = or_cwd(roots);
        let after = |names: &'static str| {
            tests.windows(2).enumerate().filter(move |(_, pair)| in_list(&pair[0].text, names))
        };
        let negated = |index: usize| index > 0 && in_list(&tests[index - 1].text, "! -not");
        let mut names: Vec<_> = after("-name -iname")
            .filter(|(index, _)| !negated(*index))
            .map(|(_, pair)| pair[1].clone())
            .collect();
        // With other alternatives than names, a file of any name may be found.
        if tests.iter().filter(|arg| in_list(&arg.text, "-o -or")).count() >= names.len()
            || tests.windows(2).any(|pair| in_list(&pair[0].text, "! -not") && pair[1].text == "(")
        {
            names.clear();
        }
        let found = self.files_under(&roots, &names, true);

        let mut accesses = self.access_all(Access::Read, &roots);
        accesses.extend(self.access_all(
            Access::Write,
            after("-fprint -fprint0 -fprintf -fls").map(|(_, pair)| &pair[1]),
        ));
        if tests.iter().any(|arg| arg.text == "-delete") {
            let files: Vec<_> = found.iter().map(|file| Arg::unmarked(file)).collect();
            accesses.extend(self.access_all(Access::Remove, &files));
        }
        if self.removes_git_link(tests, &names) {
            let links: Vec<_> =
                roots.iter().map(|root| root.with(format!("{}/.git", root.text))).collect();
            let links = self.access_all(Access::Remove, &links).into_iter();
            let own = self.run.workdir.join(".git");
            accesses.extend(
                links.filter(|file| file.path.as_ref().is_some_and(|path| path.real == own)),
            );
        }
        self.record(call.step(StepKind::Files, accesses));
        for (index, _) in after("-exec -execdir -ok -okdir") {
            let rest = &tests[index + 1..];
            let command = &rest
                [..rest.iter().position(|arg| in_list(&arg.text, "; +")).unwrap_or(rest.len())];
            let commands: Vec<_> =
                found.iter().map_while(|file| self.substitute(command, "{}", file)).collect();
            self.in_subshell(|walk| walk.run_each(&commands, &unknown()));
            if self.exhausted() {
                break;
            }
        }
        Some(found)
    }

    /// Whether a `find` removes what it finds, and none of its tests spares a worktree's `.git` file.
    fn removes_git_link(&mut self, tests: &[Arg], names: &[Arg]) -> bool {
        let removes = |at: usize| {
            tests[at].text == "-delete"
                || in_list(&tests[at].text, "-exec -execdir")
                    && tests.get(at + 1).is_some_and(|program| program.text == "rm")
        };
        let Some(end) = (0..tests.len()).find(|&at| removes(at)) else { return false };
        let spares = |(at, test): (usize, &Arg)| match test.text.as_str() {
            "-type" => tests.get(at + 1).is_some_and(|kind| kind.text != "f"),
            "-mindepth" => tests.get(at + 1).is_some_and(|depth| !in_list(&depth.text, "0 1")),
            "-name" | "-iname" => names.is_empty(),
            "-maxdepth" | "-depth" | "-print" | "-xdev" | "-o" | "-or" => false,
            other => other.starts_with(['-', '!']),
        };
        let mut fits = |name: &Arg| {
            self.paths.wildcard(&name.text).is_some_and(|wildcard| wildcard.is_match(".git"))
        };
        !tests[..end].iter().enumerate().any(spares)
            && (names.is_empty() || names.iter().any(&mut fits))
            && self.run.git_dir.is_some()
    }

    /// Returns what a search may list: a placeholder in each root, and a matching protected file.
    /// Only the protected paths are looked at, since walking a whole tree would be too slow.
    pub(super) fn files_under(&mut self, roots: &[Arg], names: &[Arg], hidden: bool) -> Values {
        let placeholders = if names.is_empty() {
            vec![SOME_FILE.to_owned()]
        } else {
            names.iter().map(|name| name.text.replace('*', SOME_FILE)).collect()
        };
        let mut found = Values::new();
        let wildcards: Option<Vec<_>> =
            names.iter().map(|name| self.paths.wildcard(&name.text.to_lowercase())).collect();
        let wildcards = wildcards.unwrap_or_default();
        for root in roots {
            if !self.spend(placeholders.iter().map(|name| cost(name.len() + root.text.len())).sum())
            {
                return unknown();
            }
            found.extend(
                placeholders.iter().map(|name| root.with(format!("{}/{name}", root.text)).marked()),
            );
            for resolved in self.real_paths(root).into_iter().flatten() {
                let matches = |file: &PathBuf| {
                    let name = file.file_name().unwrap_or_default().to_ascii_lowercase();
                    let inner = file.strip_prefix(&resolved).unwrap_or(file);
                    (wildcards.is_empty()
                        || wildcards.iter().any(|wildcard| wildcard.is_match(&name)))
                        && (hidden
                            || !inner.iter().any(|part| part.as_encoded_bytes().starts_with(b".")))
                };
                let file = self.protected_under(&resolved).into_iter().find(matches);
                // Written from the root as the search prints it, since `xargs` splits at spaces.
                found.extend(file.map(|file| match file.strip_prefix(&resolved) {
                    Ok(inner) if !root.glob => format!("{}/{}", root.text, text_of(inner)),
                    _ => text_of(&file),
                }));
            }
        }
        if found.is_empty() { unknown() } else { found }
    }

    /// Returns the protected paths under a folder, and the folders between it and them.
    fn protected_under(&mut self, folder: &std::path::Path) -> Vec<PathBuf> {
        let mut all = self.protected_paths();
        all.retain(|path| path.starts_with(folder) && self.paths.exists(path));
        let between: Vec<_> = all
            .iter()
            .flat_map(|path| {
                path.ancestors()
                    .skip(1)
                    .take_while(|above| above.starts_with(folder) && *above != folder)
            })
            .map(PathBuf::from)
            .collect();
        let mut next = 0;
        while let Some(path) = all.get(next).filter(|_| all.len() < MAX_PROTECTED).cloned() {
            all.extend(self.paths.list(&path).into_iter().flatten().map(|name| path.join(name)));
            next += 1;
        }
        self.spend(all.len());
        [all, between].concat()
    }
}
