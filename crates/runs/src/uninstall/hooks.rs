//! Taking memprove out of the engines' settings in one working copy.

use std::collections::BTreeSet;

use baton_core::failure::Failure;
use baton_engine::Programs;
use baton_engine::setup::{Program, SetupTarget};
use baton_workspace::Workspace;

use super::item::{Action, Fate, Item, Kind};
use crate::RunReader;

impl RunReader {
    pub(super) fn remove_hooks(&self, copy: &Workspace, action: Action) -> Vec<Item> {
        let failed = |failure: Failure| Item::new(Kind::Hooks, copy.top(), failure.into());
        let target = match self.setup_target(copy, action) {
            Ok(target) => target,
            Err(failure) => return vec![failed(failure)],
        };
        let fate = if target.dry_run { Fate::Removable } else { Fate::Removed };
        let mut items = Vec::new();
        for integration in baton_engine::all().iter().map(|engine| engine.integration()) {
            match integration.uninstall(&target) {
                Ok(files) => items.extend(
                    files.into_iter().map(|it| Item::new(Kind::Hooks, it.path, fate.clone())),
                ),
                Err(failure) if integration.is_set_up(&target) => items.push(failed(failure)),
                // A malformed file without memprove in it is none of Baton's business.
                Err(_) => {}
            }
        }
        // The engines share git's list of ignored files.
        let mut seen = BTreeSet::new();
        items.retain(|item| item.has_failed() || seen.insert(item.path.clone()));
        items
    }

    fn setup_target(&self, copy: &Workspace, action: Action) -> Result<SetupTarget, Failure> {
        Ok(SetupTarget {
            project: copy.project().clone(),
            top: copy.top().to_owned(),
            user_home: self.home.user.clone(),
            state: self.home.state.clone(),
            program: Program::new(Programs::locate()?.memprove)?,
            env: self.env.clone(),
            dry_run: action == Action::List,
        })
    }
}
