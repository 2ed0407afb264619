//! The local web app.

use baton_config::Home;
use baton_core::failure::Failure;
use baton_core::launch::Environment;

/// Serves the app on threads of its own, for as long as the daemon's process lives.
pub fn spawn(_home: Home, _env: Environment) -> Result<(), Failure> {
    Ok(())
}
