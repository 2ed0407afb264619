//! Sets memprove up for Claude Code in a project, takes it out again, and checks the set-up.
//!
//! The hooks and allow rules go in the main checkout's `.claude/settings.local.json`, which every
//! worktree of the project reads. The server goes in `.mcp.json`, or in Claude Code's own config.

pub mod doctor;
mod edit;
mod exclude;
mod file;
mod git;
mod json;
mod program;
mod server;
mod settings;
mod site;

use std::path::PathBuf;

use baton_core::failure::Failure;

use self::edit::{Edit, Goal};
use self::exclude::Exclude;
pub use self::program::Program;
use self::server::Server;
use self::settings::Settings;
pub use self::site::Site;

/// Where Claude Code finds the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The project's `.mcp.json`.
    Project,
    /// The project's entry in Claude Code's own config, which outranks `.mcp.json`.
    Local,
}

/// A file that was written or removed.
#[derive(Debug)]
pub struct Changed {
    pub path: PathBuf,
    /// What memprove keeps in it.
    pub holds: &'static str,
}

#[derive(Debug)]
pub struct Installed {
    pub scope: Scope,
    pub changed: Vec<Changed>,
}

/// Changes nothing unless every file can take its part.
pub fn install(site: &Site, allow_tools: bool) -> Result<Installed, Failure> {
    site.refuse_in_a_run()?;
    git::require_untracked(site, &site.local_settings())?;
    let scope = choose_scope(site)?;
    let settings = Settings { site, allow_tools, approve_server: scope == Scope::Project };
    let server = Server { site, scope };
    let mut private = vec![site.local_settings()];
    private.extend((scope == Scope::Project).then(|| site.mcp_json()));
    let exclude = Exclude::of(site, &private);

    // Hidden from git before they exist, and the server before its approval.
    let edits: Vec<&dyn Edit> =
        exclude.iter().map(|e| e as _).chain([&server as _, &settings as _]).collect();
    Ok(Installed { scope, changed: edit::apply(site, &edits, Goal::Installed)? })
}

/// Removes what [`install`] added. A file that nobody has changed since gets its old bytes back.
pub fn uninstall(site: &Site) -> Result<Vec<Changed>, Failure> {
    site.refuse_in_a_run()?;
    let settings = Settings { site, allow_tools: false, approve_server: false };
    let [project, local] = [Scope::Project, Scope::Local].map(|scope| Server { site, scope });
    let exclude = Exclude::of(site, &[]);

    let mut edits: Vec<&dyn Edit> = vec![&settings, &local];
    // An entry in the team's file is the team's, unless it is on record that we put it there.
    if edit::has_receipt(site, &project) || !git::is_tracked(site, &site.mcp_json())? {
        edits.push(&project);
    }
    edits.extend(exclude.iter().map(|e| e as &dyn Edit));
    edit::apply(site, &edits, Goal::Uninstalled)
}

/// A linked worktree reads the main checkout's settings, but not its `.mcp.json`.
fn choose_scope(site: &Site) -> Result<Scope, Failure> {
    let local = site.is_linked_worktree()
        || git::is_tracked(site, &site.mcp_json())?
        || Server { site, scope: Scope::Local }.registered()?.is_some();
    Ok(if local { Scope::Local } else { Scope::Project })
}

/// The server and the allow rules, for a client that is set up by hand.
pub fn config(program: &Program) -> impl serde::Serialize {
    serde_json::json!({
        "mcpServers": { server::NAME: server::entry(program) },
        "permissions": { "allow": program.allow_rules() },
    })
}
