//! Turns a command's arguments into file accesses.

use std::path::{Path, PathBuf};

use super::expand::Arg;
use super::walker::Walker;
use crate::paths::{MAX_PATH, normalize};
use crate::step::{Access, FileAccess, StepKind};
use crate::words::{UNKNOWN, in_list};

const DEVICES: &str = "null zero stdin stdout stderr tty random urandom";
/// A wildcard with more matches than this counts as the folder that it starts in.
const MAX_MATCHES: usize = 2000;
const ACCESS_COST: usize = 10;

fn is_device(text: &str) -> bool {
    text.strip_prefix("/dev/").is_some_and(|name| {
        in_list(name, DEVICES)
            || name.strip_prefix("fd/").is_some_and(|number| number.parse::<u32>().is_ok())
    })
}

impl Walker<'_, '_> {
    pub fn access(&mut self, access: Access, arg: &Arg) -> Vec<FileAccess> {
        // The gate's own /proc/self is not the command's.
        let text = arg.text.strip_prefix("/proc/self/cwd/").unwrap_or(&arg.text);
        if text.is_empty() || is_device(text) {
            return Vec::new();
        }
        let follows = text.ends_with('/') || text.ends_with("/.");
        let access = if access == Access::Remove && follows { Access::WriteTree } else { access };
        let cwds =
            if text.starts_with('/') { vec![Some("/".into())] } else { self.state.cwds.clone() };
        let mut accesses = Vec::new();
        for cwd in cwds {
            match cwd.filter(|_| {
                !text.starts_with(UNKNOWN) && text.len() <= MAX_PATH && self.spend(ACCESS_COST)
            }) {
                Some(cwd) => self.add_accesses(&cwd, access, &arg.with(text), &mut accesses),
                None if access == Access::Mention => {}
                None => accesses.push(FileAccess { access, path: None }),
            }
        }
        accesses
    }

    fn add_accesses(
        &mut self,
        cwd: &Path,
        access: Access,
        arg: &Arg,
        accesses: &mut Vec<FileAccess>,
    ) {
        let partial = arg.text.contains(UNKNOWN);
        self.partly_unknown |= partial && access.changes();
        let pattern = arg.text.replace(UNKNOWN, "*");
        accesses.push(FileAccess::at(access, &cwd.join(&pattern), self.paths));
        if !arg.glob && !partial {
            return;
        }
        let found = self.paths.glob(cwd, &pattern, self.dotglob || partial);
        if let Some(found) = found.filter(|found| found.len() <= MAX_MATCHES) {
            self.spend(found.len() * ACCESS_COST);
            return accesses
                .extend(found.iter().map(|path| FileAccess::at(access, path, self.paths)));
        }
        let fixed = pattern.split(['*', '?', '[']).next().unwrap_or_default();
        let folder = cwd.join(&fixed[..fixed.rfind('/').map_or(0, |slash| slash + 1)]);
        accesses.push(FileAccess::at(
            if access.changes() { Access::WriteTree } else { access },
            &folder,
            self.paths,
        ));
        accesses.push(FileAccess { access: Access::Mention, path: None });
    }

    pub fn access_all<'x>(
        &mut self,
        access: Access,
        args: impl IntoIterator<Item = &'x Arg>,
    ) -> Vec<FileAccess> {
        args.into_iter().flat_map(|arg| self.access(access, arg)).collect()
    }

    /// Returns the resolved paths that an argument may refer to.
    pub fn real_paths(&mut self, arg: &Arg) -> Vec<Option<PathBuf>> {
        self.access(Access::Read, arg)
            .into_iter()
            .map(|file| file.path.map(|path| path.real))
            .collect()
    }

    /// Returns an access for each argument of an unknown program that may be a path.
    pub fn mentioned_paths(&mut self, args: &[Arg]) -> Vec<FileAccess> {
        let mut accesses = Vec::new();
        for arg in args {
            let value = match arg.text.split_once('=') {
                Some((_, value)) => value,
                None if arg.text.starts_with("--") => continue,
                None if arg.text.starts_with('-') => arg.text.get(2..).unwrap_or_default(),
                None => &arg.text,
            };
            let found = self.access(Access::Mention, &arg.with(value));
            let looks_like_path =
                value.contains(['/', '.']) && !value.contains(char::is_whitespace);
            let is_path = |file: &FileAccess| {
                looks_like_path
                    || file.path.as_ref().is_none_or(|path| self.paths.exists(&path.real))
            };
            accesses.extend(found.into_iter().filter(is_path));
        }
        // A program that starts in a protected folder needs no path to change it.
        for cwd in self.state.cwds.clone().into_iter().flatten() {
            if normalize(&cwd) != self.run.workdir {
                let file = FileAccess::at(Access::Mention, &cwd, self.paths);
                let protected = self.protected_paths();
                let inside = |path: &Path| protected.iter().any(|item| path.starts_with(item));
                accesses.extend(
                    file.path.as_ref().is_some_and(|path| inside(&path.real)).then_some(file),
                );
            }
        }
        accesses
    }

    /// Adds the paths in a command's variables to its first step that runs a program or code.
    pub fn add_variable_paths(&mut self, first: usize, given: &[Arg]) {
        let open = |kind| matches!(kind, StepKind::Program | StepKind::Code);
        if !given.is_empty()
            && let Some(index) =
                (first..self.steps.len()).find(|&index| open(self.steps[index].kind))
        {
            let accesses = self.access_all(
                Access::Mention,
                given.iter().filter(|arg| arg.text.contains(['/', '.'])),
            );
            self.steps[index].accesses.extend(accesses);
        }
    }
}
