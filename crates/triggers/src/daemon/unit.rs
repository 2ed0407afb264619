//! The daemon as a service of the person's login.

use std::path::Path;

use baton_core::launch::Environment;
use baton_platform::service::Service;

use super::FOREGROUND;

/// The variables that locate programs and Baton's folders. None of them is a secret.
const CARRIED: [&str; 4] = ["PATH", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];

/// The file for this system's service manager.
pub fn unit(lk: &Path, log: &Path, env: &Environment) -> String {
    let engines = baton_engine::all().iter().flat_map(|engine| engine.config_variables());
    let env = CARRIED.iter().chain(engines).filter_map(|&name| Some((name, env.get(name)?)));
    Service { program: lk, args: &FOREGROUND, env: env.collect(), log }.definition()
}
