//! The file with which the system's service manager runs the daemon.

use std::path::Path;

use crate::Platform;

/// Starts at login and again after a failure. What it has started outlives it.
pub struct Service<'a> {
    pub program: &'a Path,
    /// Plain words.
    pub args: &'a [&'a str],
    pub env: Vec<(&'a str, &'a str)>,
    /// Where its output goes if the manager keeps no log.
    pub log: &'a Path,
}

impl Service<'_> {
    pub fn definition(&self) -> String {
        if Platform::is_portable() { self.launchd_plist() } else { self.systemd_unit() }
    }

    fn systemd_unit(&self) -> String {
        let setting = |(name, value): &(_, _)| {
            format!("Environment={}\n", quoted(&format!("{name}={value}")))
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
            quoted(&self.program.to_string_lossy()),
            self.args.join(" "),
            self.env.iter().map(setting).collect::<String>(),
        )
    }

    fn launchd_plist(&self) -> String {
        let program = self.program.to_string_lossy();
        let words = [&*program].into_iter().chain(self.args.iter().copied());
        let words: String = words.map(|word| format!("    {}\n", xml_string(word))).collect();
        let setting =
            |(name, value): &(_, &str)| format!("    <key>{name}</key>{}\n", xml_string(value));
        let env: String = self.env.iter().map(setting).collect();
        let log = xml_string(&self.log.to_string_lossy());
        format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>baton</string>
  <key>ProgramArguments</key>
  <array>
{words}  </array>
  <key>EnvironmentVariables</key>
  <dict>
{env}  </dict>
  <key>StandardErrorPath</key>{log}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>5</integer>
  <!-- Runs outlive the daemon, and inherit its limits on processor and disk use. -->
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>"#
        )
    }
}

/// One word of a unit file, in which `%` starts a specifier.
fn quoted(word: &str) -> String {
    let word = word.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    format!("\"{}\"", word.replace('%', "%%"))
}

fn xml_string(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<string>{text}</string>")
}
