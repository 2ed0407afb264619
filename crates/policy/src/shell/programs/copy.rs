//! `cp`, `mv`, `ln` and their kin, which put each source at or into a target.

use std::path::Path;

use super::Call;
use super::options::Options;
use crate::paths::Entry;
use crate::shell::expand::{Arg, text_of};
use crate::shell::walk::Walk;
use crate::step::{Access, HOLE, Touch, base_name};

impl Walk<'_, '_> {
    pub(super) fn copy(&mut self, call: Call<'_>) -> Vec<Touch> {
        let options = Options::parse(
            call.args,
            match call.name {
                "rsync" => "-e --exclude --include --filter",
                "install" => "-t -m -o -g --target-directory",
                _ => "-t -S --target-directory",
            },
        );
        if call.name == "install" && options.has("-d") {
            return self.touch_all(Access::Write, &options.operands);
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
            _ if links => Access::Name,
            _ => Access::Read,
        };
        let mut touches = self.touch_all(access, sources);
        if options.has("--delete") {
            touches.extend(self.touch(Access::Tree, target));
        }
        let is_folder =
            self.places(target).iter().flatten().any(|place| self.paths.is_folder(place));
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
            let made = self.touch_all(
                if call.name == "mv" || links { Access::Remove } else { Access::Tree },
                &targets,
            );
            self.remember(source, &made, links);
            touches.extend(made);
        }
        touches
    }

    /// Where a source lands in a folder.
    fn targets_in(&mut self, folder: &Arg, source: &Arg, slash_means_content: bool) -> Vec<Arg> {
        let content =
            base_name(&source.text) == "." || slash_means_content && source.text.ends_with('/');
        let mut names = Vec::new();
        if content || source.glob {
            for place in self.places(source).into_iter().flatten() {
                let found = if content {
                    self.paths.list(&place)
                } else {
                    Some(place.file_name().into_iter().map(Into::into).collect())
                };
                let found = found
                    .filter(|found| !found.is_empty())
                    .unwrap_or_else(|| vec![HOLE.to_string().into()]);
                names.extend(found.iter().map(|name| text_of(name.as_ref())));
            }
        }
        if names.is_empty() {
            names.push(if content {
                HOLE.into()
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

    /// Lets later commands of the line see through a new link, or a copy of one of our programs.
    fn remember(&mut self, source: &Arg, made: &[Touch], links: bool) {
        let [Touch { place: Some(made), .. }] = made else { return };
        if source.text.contains(HOLE) {
            return;
        }
        if links {
            return self.paths.assume(&made.real, Entry::Link(Path::new(&source.text).to_owned()));
        }
        let protected = self.protected();
        if let Some(program) = self
            .places(source)
            .into_iter()
            .flatten()
            .find(|place| place.ends_with("lk") && protected.contains(place))
        {
            self.paths.assume(&made.real, Entry::Link(program));
        }
    }
}
