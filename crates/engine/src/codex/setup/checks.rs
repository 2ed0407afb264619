//! Checks of what `hook install` writes, and of whether Codex will use it.

use baton_core::failure::Failure;
use baton_process::Limit;
use toml_edit::DocumentMut;

use super::hooks::HOOKS;
use super::paths;
use super::server::{self, APPROVAL, NAME};
use crate::check::{Check, Outcome, fail, good, warn};
use crate::codex::survey::Survey;
use crate::codex::versions;
use crate::setup::{SetupTarget, file, json};

const INSTALL: &str = "run `memprove hook install --client codex`";

pub fn all(target: &SetupTarget) -> Vec<Check> {
    let mut checks = vec![
        Check::new("hooks", hooks(target)),
        Check::new("server", server(target)),
        Check::new("permissions", permissions(target)),
    ];
    if let Ok(program) = versions::find_program(&target.env) {
        let survey = Survey::take(&program, &[], &target.top, &target.env, &Limit::cancellable());
        checks.push(Check::new("trust", survey.and_then(|survey| trust(target, &survey))));
    }
    checks
}

fn hooks(target: &SetupTarget) -> Outcome {
    let (file, mut other) = (json::load(&paths::hooks(target))?, None);
    for hook in &HOOKS {
        let what = format!("the {} hook", hook.event);
        let programs = hook.programs(&target.program, &file);
        if programs.is_empty() {
            return fail(format!("{what} is not installed"), INSTALL);
        }
        for program in programs {
            other = other.or(target.check_command(&what, program.as_str(), INSTALL)?);
        }
    }
    other.map_or_else(
        || good("SessionStart and SessionEnd run this memprove"),
        |other| warn(other, INSTALL),
    )
}

fn config(target: &SetupTarget) -> Result<DocumentMut, Failure> {
    let path = paths::config(target);
    server::parse(&path, &file::read(&path)?.unwrap_or_default())
}

fn server(target: &SetupTarget) -> Outcome {
    let config = config(target)?;
    let Some(command) = server::registered(&config).and_then(|it| it.get("command")?.as_str())
    else {
        return fail("the MCP server is not registered in this working copy", INSTALL);
    };
    target.check_command("the MCP server", command, INSTALL)?.map_or_else(
        || good(format!("the MCP server is registered in {}", paths::CONFIG)),
        |other| warn(other, INSTALL),
    )
}

fn permissions(target: &SetupTarget) -> Outcome {
    let config = config(target).unwrap_or_default();
    let mode = server::registered(&config).and_then(|entry| entry.get(APPROVAL)?.as_str());
    if mode == Some("approve") && paths::rules(target).exists() {
        return good("an unattended agent may use the tools and `memprove run`");
    }
    warn(
        "Codex's sandbox keeps `memprove run` from the ledger, and `codex exec` can't ask to leave it",
        "run `memprove hook install --client codex --allow-tools`",
    )
}

fn trust(target: &SetupTarget, survey: &Survey) -> Outcome {
    if survey.config["features"]["hooks"] == false {
        return fail("Codex's hooks are switched off", "remove `features.hooks` from its config");
    }
    if survey.config["mcp_servers"][NAME]["enabled"] == false {
        let fix = format!("remove `mcp_servers.{NAME}.enabled` from Codex's config");
        return fail("the MCP server is switched off", fix);
    }
    let listed = HOOKS.each_ref().map(|hook| {
        survey.hooks().iter().find(|listed| {
            let command = listed["command"].as_str().unwrap_or_default();
            target.program.in_hook(command, hook.verb).is_some()
        })
    });
    let Some(listed) = listed.into_iter().collect::<Option<Vec<_>>>() else {
        if survey.trusts(&target.project.root) != Some(true) {
            return warn(
                "Codex does not trust this folder yet, so it reads nothing in .codex/",
                "start `codex` here and trust the folder, then memprove's two hooks",
            );
        }
        let said = survey.listing["data"][0]["warnings"][0].as_str();
        let said = said.map(|said| format!(": {said}")).unwrap_or_default();
        return fail(format!("Codex does not load memprove's hooks{said}"), INSTALL);
    };
    if listed.iter().any(|hook| hook["enabled"] != true) {
        return fail("a hook of memprove's is switched off", "enable it under /hooks in Codex");
    }
    if listed.iter().any(|it| !matches!(it["trustStatus"].as_str(), Some("trusted" | "managed"))) {
        return warn(
            "Codex skips memprove's hooks until you trust them, so no agent gets the Pack",
            "start `codex` here, and trust them when it offers a review, or under /hooks",
        );
    }
    good("Codex trusts this folder and memprove's hooks")
}
