//! The small parent of every engine process. It knows nothing of any one engine.
//!
//! ```text
//! keeper ◀──socket── launcher ── [ sandbox ── ] reaper ── engine ── its children
//! ```
//!
//! The launcher (`serve`) obeys the keeper, and holds the conversation's lock and the terminal. The
//! `reaper` is the engine's own parent, inside the sandbox if there is one. Each of the two ends
//! the engine's whole tree when the other dies, and [`kill_leftovers`] is for when both did.

mod environment;
mod leftovers;
mod link;
mod offer;
mod reaper;
mod serve;
mod terminal;
mod tree;

use std::ffi::OsString;
use std::path::Path;

use baton_config::RunFiles;
use baton_core::launch::Multiplexer;
use baton_platform::Platform;

pub use self::leftovers::{engine_is_open, kill_leftovers, mark};
pub use self::reaper::run_reaper;
pub use self::serve::serve;

/// The arguments that start a launcher, program first: in a pane of `multiplexer`, or headless.
pub fn command(lk: &Path, files: &RunFiles, multiplexer: Option<Multiplexer>) -> Vec<OsString> {
    let mut argv = vec![lk.into(), "__launch".into(), "--run".into(), files.folder.clone().into()];
    if let Some(multiplexer) = multiplexer {
        argv.extend(["--pane".into(), multiplexer.to_string().into()]);
    }
    // A pane has its multiplexer's environment.
    argv.extend(Platform::is_portable().then(|| "--portable".into()));
    argv
}
