//! The self-test that comes before the first run on a version that nobody has tried.

use std::fs::{self, File};
use std::io::Write;

use baton_core::failure::{Context, Failure};
use baton_core::record::Digest;
use baton_core::run::Mode;
use baton_engine::Engine;

use super::scratch::SKIP_VARIABLE;
use super::{Verdict, failed, not_played, play_in_child};
use crate::Runs;

impl Runs {
    /// Plays the headless story, unless this release of Baton has tried the engine's version. A
    /// failure is not remembered, since its cause may be gone the next time.
    pub(crate) fn self_test_if_untried(&mut self, engine: &dyn Engine) -> Result<(), Failure> {
        if self.env.get(SKIP_VARIABLE).is_some_and(|value| value != "0") {
            return Ok(());
        }
        // The run itself reports an engine that is missing or too old.
        let Ok(found) = engine.find(&self.env, &self.home.user) else { return Ok(()) };
        let version = found.version();
        if engine.self_test().is_tested(version) {
            return Ok(());
        }
        let folder = self.home.state.join("self-tests");
        let pair = Digest::of(format!("{version} {}", env!("CARGO_PKG_VERSION")));
        let path = folder.join(format!("{}-{pair:.16}", engine.id()));
        let unwritable = format!("could not write {}", path.display());
        fs::create_dir_all(&folder).context(&unwritable)?;
        let mut record =
            File::options().create(true).append(true).open(&path).context(&unwritable)?;
        // A run that starts at the same moment waits here, and then finds the result.
        record.lock().context(&unwritable)?;
        if record.metadata().context(&unwritable)?.len() > 0 {
            return Ok(());
        }
        let name = engine.display_name();
        self.frontend.say(&format!(
            "Baton has not tried {name} {version} yet, so it first plays a self-test, once and at \
             no cost."
        ));
        let verdict = play_in_child(engine, Mode::Headless, &self.env);
        match &verdict {
            Verdict::Passed => self.frontend.say("The self-test passed."),
            Verdict::NotPlayed(why) => {
                self.frontend.warn(&not_played(engine, &*found, why).to_string());
            }
            Verdict::Failed(what) => {
                let failure = failed(engine, &*found, what);
                let hint = failure.hint.clone().unwrap_or_default();
                return Err(failure.hint(format!(
                    "{hint}. `lk doctor --live` repeats the test, and {SKIP_VARIABLE}=1 starts a \
                     run without it"
                )));
            }
        }
        writeln!(record, "{version}: {verdict:?}").context(&unwritable)
    }
}
