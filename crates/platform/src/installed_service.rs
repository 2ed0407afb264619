//! Where the person puts the service's file, and how its manager is told that it goes.

use std::path::{Path, PathBuf};

use crate::Platform;

pub struct InstalledService {
    pub file: PathBuf,
    /// The link that starts it at login.
    pub link: Option<PathBuf>,
    /// The folder for the person's own additions to it.
    pub overrides: Option<PathBuf>,
    /// The command that stops it, and the one to run once its file has gone. Either may be empty.
    pub stop: &'static [&'static str],
    pub reload: &'static [&'static str],
}

impl InstalledService {
    /// `config` is the folder of all the user's programs' settings.
    pub fn locate(home: &Path, config: &Path) -> Self {
        if Platform::is_portable() {
            return Self {
                file: home.join("Library/LaunchAgents/baton.plist"),
                link: None,
                overrides: None,
                stop: &["launchctl", "remove", "baton"],
                reload: &[],
            };
        }
        let units = config.join("systemd/user");
        Self {
            file: units.join("baton.service"),
            link: Some(units.join("default.target.wants/baton.service")),
            overrides: Some(units.join("baton.service.d")),
            stop: &["systemctl", "--user", "disable", "--now", "baton.service"],
            reload: &["systemctl", "--user", "daemon-reload"],
        }
    }
}
