//! A systemd user unit that runs the daemon.

use std::path::Path;

use baton_core::launch::Environment;

use super::FOREGROUND;

/// The variables that locate programs and Baton's folders. None of them is a secret.
const CARRIED: [&str; 4] = ["PATH", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];

pub fn systemd_unit(lk: &Path, env: &Environment) -> String {
    let setting = |name: &&str| {
        Some(format!("Environment={}\n", quoted(&format!("{name}={}", env.get(name)?))))
    };
    format!(
        "[Unit]
Description=Baton's workflow triggers and web app

[Service]
ExecStart={} {}
{}Restart=on-failure
RestartSec=5
# Runs outlive the daemon: the default would end them with it.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target",
        quoted(&lk.to_string_lossy()),
        FOREGROUND.join(" "),
        CARRIED
            .iter()
            .chain(baton_engine::all().iter().flat_map(|engine| engine.config_variables()))
            .filter_map(setting)
            .collect::<String>(),
    )
}

/// One word of a unit file, in which `%` starts a specifier.
fn quoted(word: &str) -> String {
    let word = word.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    format!("\"{}\"", word.replace('%', "%%"))
}
