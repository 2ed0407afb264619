//! Turns an argument into the places that it may mean.

use std::path::{Path, PathBuf};

use super::expand::Arg;
use super::walk::Walk;
use crate::paths::{MAX_PATH, tidy};
use crate::step::{Access, HOLE, Kind, Touch, among};

const DEVICES: &str = "null zero stdin stdout stderr tty random urandom";
/// Past this many, a wildcard stands for the folder that it starts in.
const MAX_MATCHES: usize = 2000;
const TOUCH_COST: usize = 10;

fn is_device(text: &str) -> bool {
    text.strip_prefix("/dev/").is_some_and(|name| {
        among(name, DEVICES)
            || name.strip_prefix("fd/").is_some_and(|number| number.parse::<u32>().is_ok())
    })
}

impl Walk<'_, '_> {
    pub fn touch(&mut self, access: Access, arg: &Arg) -> Vec<Touch> {
        // The gate's own /proc/self is not the command's.
        let text = arg.text.strip_prefix("/proc/self/cwd/").unwrap_or(&arg.text);
        if text.is_empty() || is_device(text) {
            return Vec::new();
        }
        let follows = text.ends_with('/') || text.ends_with("/.");
        let access = if access == Access::Remove && follows { Access::Tree } else { access };
        let cwds =
            if text.starts_with('/') { vec![Some("/".into())] } else { self.state.cwds.clone() };
        let mut touches = Vec::new();
        for cwd in cwds {
            match cwd.filter(|_| {
                !text.starts_with(HOLE) && text.len() <= MAX_PATH && self.spend(TOUCH_COST)
            }) {
                Some(cwd) => self.touch_from(&cwd, access, &arg.with(text), &mut touches),
                None if access == Access::Name => {}
                None => touches.push(Touch { access, place: None }),
            }
        }
        touches
    }

    fn touch_from(&mut self, cwd: &Path, access: Access, arg: &Arg, touches: &mut Vec<Touch>) {
        let partial = arg.text.contains(HOLE);
        self.guessed |= partial && access.changes();
        let pattern = arg.text.replace(HOLE, "*");
        touches.push(Touch::at(access, &cwd.join(&pattern), self.paths));
        if !arg.glob && !partial {
            return;
        }
        let found = self.paths.glob(cwd, &pattern, self.dotglob || partial);
        if let Some(found) = found.filter(|found| found.len() <= MAX_MATCHES) {
            self.spend(found.len() * TOUCH_COST);
            return touches.extend(found.iter().map(|path| Touch::at(access, path, self.paths)));
        }
        let fixed = pattern.split(['*', '?', '[']).next().unwrap_or_default();
        let folder = cwd.join(&fixed[..fixed.rfind('/').map_or(0, |slash| slash + 1)]);
        touches.push(Touch::at(
            if access.changes() { Access::Tree } else { access },
            &folder,
            self.paths,
        ));
        touches.push(Touch { access: Access::Name, place: None });
    }

    pub fn touch_all<'x>(
        &mut self,
        access: Access,
        args: impl IntoIterator<Item = &'x Arg>,
    ) -> Vec<Touch> {
        args.into_iter().flat_map(|arg| self.touch(access, arg)).collect()
    }

    /// The real paths that an argument may mean.
    pub fn places(&mut self, arg: &Arg) -> Vec<Option<PathBuf>> {
        self.touch(Access::Read, arg)
            .into_iter()
            .map(|touch| touch.place.map(|place| place.real))
            .collect()
    }

    /// The paths among arguments that go to a program of which nothing is known.
    pub fn named(&mut self, args: &[Arg]) -> Vec<Touch> {
        let mut touches = Vec::new();
        for arg in args {
            let value = match arg.text.split_once('=') {
                Some((_, value)) => value,
                None if arg.text.starts_with("--") => continue,
                None if arg.text.starts_with('-') => arg.text.get(2..).unwrap_or_default(),
                None => &arg.text,
            };
            let found = self.touch(Access::Name, &arg.with(value));
            let looks_like_path =
                value.contains(['/', '.']) && !value.contains(char::is_whitespace);
            let is_path = |touch: &Touch| {
                looks_like_path
                    || touch.place.as_ref().is_none_or(|place| self.paths.exists(&place.real))
            };
            touches.extend(found.into_iter().filter(is_path));
        }
        // A program that starts in a protected folder needs no path to change it.
        for cwd in self.state.cwds.clone().into_iter().flatten() {
            if tidy(&cwd) != self.site.workdir {
                let touch = Touch::at(Access::Name, &cwd, self.paths);
                let protected = self.protected();
                let inside = |path: &Path| protected.iter().any(|kept| path.starts_with(kept));
                touches.extend(
                    touch.place.as_ref().is_some_and(|place| inside(&place.real)).then_some(touch),
                );
            }
        }
        touches
    }

    /// Adds the variables that were set for a command to the programs among its steps.
    pub fn hand_over(&mut self, first: usize, given: &[Arg]) {
        let open = |kind| matches!(kind, Kind::Program | Kind::Code);
        if !given.is_empty()
            && let Some(index) =
                (first..self.steps.len()).find(|&index| open(self.steps[index].kind))
        {
            let touches = self
                .touch_all(Access::Name, given.iter().filter(|arg| arg.text.contains(['/', '.'])));
            self.steps[index].touches.extend(touches);
        }
    }
}
