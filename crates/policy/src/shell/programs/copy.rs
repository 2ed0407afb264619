//! `cp`, `mv`, `ln` and similar programs, which put each source at or into a target.

use super::Invocation;
use super::options::Options;
use crate::paths::FileKind;
use crate::shell::expand::{Arg, text_of};
use crate::shell::walker::Walker;
use crate::step::{Access, FileAccess};
use crate::words::{UNKNOWN, base_name};

impl Walker<'_, '_> {
    pub(super) fn copy(&mut self, call: Invocation<'_>) -> Vec<FileAccess> {
        let options = Options::parse(
            call.args,
            match call.name {
                "rsync" => "-e --exclude --include --filter",
                "install" => "-t -m -o -g --target-directory",
                _ => "-t -S --target-directory",
            },
        );
        if call.name == "install" && options.has("-d") {
            return self.access_all(Access::Write, &options.operands);
        }
        let here = Arg::new(".");
        let folder = options.values("-t --target-directory").next();
        let (target, sources) = match (folder, options.operands.split_last()) {
            (Some(folder), _) => (folder, &options.operands[..]),
            (None, Some((_, []))) => (&here, &options.operands[..]),
            (None, Some(last_and_others)) => last_and_others,
            (None, None) => return Vec::new(),
        };
        let links = call.name.starts_with('l')
            || call.name == "cp" && options.has("-l -s --link --symbolic-link");
        let access = match call.name {
            _ if call.name == "mv" || options.has("--remove-source-files") => Access::Remove,
            // Whoever has a link to a file can write it under another name.
            _ if links => Access::Mention,
            _ => Access::Read,
        };
        let mut accesses = self.access_all(access, sources);
        if options.has("--delete") {
            accesses.extend(self.access(Access::WriteTree, target));
        }
        let is_folder =
            self.real_paths(target).iter().flatten().any(|real| self.paths.is_folder(real));
        let onto = options.has("--no-target-directory")
            || call.name != "rsync" && options.has("-T")
            || call.name == "ln" && options.has("-n");
        let into = !onto
            && (is_folder || folder.is_some() || sources.len() > 1 || target.text.ends_with('/'));
        for source in sources {
            let targets = if into {
                self.targets_in(target, source, call.name == "rsync")
            } else {
                vec![target.clone()]
            };
            // `mv` and `ln` replace a link at the target; `cp` writes through it.
            let made = self.access_all(
                if call.name == "mv" || links { Access::Remove } else { Access::WriteTree },
                &targets,
            );
            self.record_link(source, &made, links);
            accesses.extend(made);
        }
        accesses
    }

    /// Returns the paths that a source gets when it is copied into a folder.
    fn targets_in(&mut self, folder: &Arg, source: &Arg, slash_means_content: bool) -> Vec<Arg> {
        let content =
            base_name(&source.text) == "." || slash_means_content && source.text.ends_with('/');
        let mut names = Vec::new();
        if content || source.glob {
            for real in self.real_paths(source).into_iter().flatten() {
                let found = if content {
                    self.paths.list(&real)
                } else {
                    Some(real.file_name().into_iter().map(Into::into).collect())
                };
                let found = found
                    .filter(|found| !found.is_empty())
                    .unwrap_or_else(|| vec![UNKNOWN.to_string().into()]);
                names.extend(found.iter().map(|name| text_of(name.as_ref())));
            }
        }
        if names.is_empty() {
            names.push(if content {
                UNKNOWN.into()
            } else {
                base_name(source.text.trim_end_matches('/')).to_owned()
            });
        }
        names
            .iter()
            .map_while(|name| {
                self.spend_on(&folder.text).then(|| folder.with(format!("{}/{name}", folder.text)))
            })
            .collect()
    }

    /// Records a new link, or a copy of `lk`, so that later commands of the line resolve it.
    fn record_link(&mut self, source: &Arg, made: &[FileAccess], links: bool) {
        let [FileAccess { path: Some(made), .. }] = made else { return };
        if source.text.contains(UNKNOWN) {
            return;
        }
        if links {
            return self.paths.assume(&made.real, FileKind::Link((&source.text).into()));
        }
        let protected = self.protected_paths();
        if let Some(program) = self
            .real_paths(source)
            .into_iter()
            .flatten()
            .find(|real| real.ends_with("lk") && protected.contains(real))
        {
            self.paths.assume(&made.real, FileKind::Link(program));
        }
    }
}
