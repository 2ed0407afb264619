//! Finds the token for one host, as `gh` does.

use baton_core::forge::ForgeKind;
use baton_core::launch::Environment;

use crate::address::RemoteAddress;
use crate::error::{Error, Result};
use crate::program::output_of;

const GITHUB_COM_VARIABLES: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE_VARIABLES: [&str; 2] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const GITEA_VARIABLE: &str = "GITEA_TOKEN";

/// Every variable from which a token is taken.
pub const TOKEN_VARIABLES: &[&str] = &[
    GITHUB_COM_VARIABLES[0],
    GITHUB_COM_VARIABLES[1],
    ENTERPRISE_VARIABLES[0],
    ENTERPRISE_VARIABLES[1],
    GITEA_VARIABLE,
];

/// It has no `Debug`, so that nothing can print it by accident.
pub(crate) struct Token {
    pub secret: String,
    /// `None` if it came from `gh`.
    variable: Option<&'static str>,
}

impl Token {
    pub fn rejected(&self, host: &str) -> Error {
        let hint = match self.variable {
            Some(name) => format!("the token came from {name}; put a valid one there"),
            None => format!("the token came from gh; run `gh auth login --hostname {host}`"),
        };
        Error::BadToken { host: host.to_owned(), hint }
    }
}

pub(crate) fn find(
    address: &RemoteAddress,
    configured: Option<ForgeKind>,
    env: &Environment,
) -> Result<(ForgeKind, Token)> {
    let host = &address.host;
    let known = address.kind().or(configured);
    let kind = known.unwrap_or(ForgeKind::GitHub);
    let is_gh_host =
        env.get("GH_HOST").is_some_and(|named| named.trim().eq_ignore_ascii_case(host));
    let variables: &[&'static str] = match kind {
        ForgeKind::Gitea => &[GITEA_VARIABLE],
        ForgeKind::GitHub if address.is_github_com() => &GITHUB_COM_VARIABLES,
        ForgeKind::GitHub if configured == Some(kind) || is_gh_host => &ENTERPRISE_VARIABLES,
        ForgeKind::GitHub => &[],
    };
    let token = variables
        .iter()
        .find_map(|name| token(env.get(name)?, Some(name)))
        .or_else(|| (kind == ForgeKind::GitHub).then(|| ask_gh(host, env))?)
        .ok_or_else(|| Error::NoToken { host: host.clone(), hint: hint(host, known, variables) })?;
    // It has to fit in a header.
    if !token.secret.chars().all(|c| c.is_ascii_graphic()) {
        return Err(token.rejected(host));
    }
    Ok((kind, token))
}

fn token(text: &str, variable: Option<&'static str>) -> Option<Token> {
    let secret = text.trim().to_owned();
    (!secret.is_empty()).then_some(Token { secret, variable })
}

fn ask_gh(host: &str, env: &Environment) -> Option<Token> {
    let mut env = env.clone();
    // Those that apply to this host are blank by now, and gh would hand out the others.
    TOKEN_VARIABLES.iter().for_each(|name| env.remove(name));
    token(&output_of("gh", &["auth", "token", "--hostname", host], &env)?, None)
}

fn hint(host: &str, known: Option<ForgeKind>, variables: &[&str]) -> String {
    let login = format!("run `gh auth login --hostname {host}`");
    let github = match variables.first() {
        Some(name) => format!("{login}, or set {name}"),
        None => login,
    };
    match known {
        Some(ForgeKind::GitHub) => github,
        Some(ForgeKind::Gitea) => {
            format!("make a token in Gitea's settings, and set {GITEA_VARIABLE}")
        }
        None => format!(
            "for GitHub Enterprise, {github}; for Gitea, put `forge: {{ kind: gitea }}` in your \
             personal config and set {GITEA_VARIABLE}"
        ),
    }
}
