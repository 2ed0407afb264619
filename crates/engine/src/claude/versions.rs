//! The releases of Claude Code that Baton accepts, and how to install one.

/// The releases that the tests run, as `scripts/lib.sh` pins them. The first is the oldest accepted.
pub const TESTED: [&str; 2] = ["2.1.332", "2.1.358"];
pub const OLDEST: &str = TESTED[0];

/// The oldest release that is known to tell a headless host when a hook has answered "ask".
pub const REPORTS_HOOK_ASKS: &str = "2.1.358";

const PACKAGE: &str = "@anthropic-ai/claude-code";

/// The three numbers of a version, which compare as releases do.
pub fn numbers(version: &str) -> Option<Vec<u32>> {
    version.split(['.', '-', '+']).take(3).map(|number| number.parse().ok()).collect()
}

/// Installs this version, or the latest. From version 12 on, npm skips the script that puts the
/// program in place unless it is allowed.
pub fn install_command(version: Option<&str>) -> String {
    let version = version.map(|version| format!("@{version}")).unwrap_or_default();
    format!("npm install -g --allow-scripts={PACKAGE} {PACKAGE}{version}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_tested_releases_are_the_pinned_ones() {
        let pins = include_str!("../../../../scripts/lib.sh");
        let [oldest, newest] = super::TESTED;
        assert!(pins.contains(&format!("\nOLDEST_CLAUDE_VERSION={oldest}\n")));
        assert!(pins.contains(&format!("\nCLAUDE_VERSION={newest}\n")));
    }
}
