//! Finding the conversation that a run is to go on with.

use std::path::PathBuf;

use baton_core::failure::Failure;
use baton_core::ids::EngineId;
use baton_core::run::Adopted;
use baton_core::text;
use baton_ledger::RunFilter;
use baton_workspace::Workspace;

use crate::Runs;

impl Runs {
    /// The conversation to adopt, and the folder that it was started in.
    pub(crate) fn adopted(
        &mut self,
        engine: EngineId,
        name: Option<&str>,
        here: &Workspace,
    ) -> Result<(Adopted, PathBuf), Failure> {
        let runs = self.summaries(RunFilter::Project(&here.project().key))?;
        let folder = self.cwd.canonicalize().unwrap_or_else(|_| self.cwd.clone());
        let engine = baton_engine::get(engine);
        let found =
            engine.find(&self.env, &self.home.user)?.conversations(here.top()).find(|found| {
                match name {
                    Some(name) => found.is_called(name),
                    None => {
                        found.folder == folder
                            && runs.iter().all(|run| run.conversation != Some(found.id))
                    }
                }
            });
        let found = found.ok_or_else(|| {
            let problem = match name {
                Some(name) => format!(
                    "no conversation called `{name}` was started in {}",
                    here.top().display()
                ),
                None => format!("`{}` has no conversation in {}", engine.id(), folder.display()),
            };
            let others = baton_engine::installed(&self.env).into_iter().map(|other| other.id());
            let others = others
                .filter(|other| *other != engine.id())
                .map(|other| format!("; `--engine {other}` looks among those of `{other}`"));
            let hint = engine.hints().list_conversations.to_owned() + &others.collect::<String>();
            Failure::new(problem).hint(hint)
        })?;
        let about = text::gist(&self.secrets.mask_prose(&found.first_prompt), 200);
        self.frontend.say(&format!("Adopting a fork of conversation {}: {about}", found.id));
        Ok((Adopted { conversation: found.id, folder: here.top().to_owned(), about }, found.folder))
    }
}
