//! Who can write to a repository on Gitea, and who is a bot. No one route tells either.

use std::collections::HashMap;

use baton_core::forge::RepoName;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::error::Result;
use crate::http::{Client, encode, repo_path};
use crate::routes::{CommonRoutes, is_ghost};
use crate::types::User;
use crate::wire::{Access, Account, Permission, Visibility};

/// The account under which Gitea Actions writes.
const ACTIONS_USER_ID: i64 = -2;
/// Gitea's answer for the teams of a person's repository.
const NO_ORGANIZATION: u16 = 405;

#[derive(Deserialize)]
struct Team {
    id: u64,
    permission: Access,
    units_map: Option<HashMap<String, Access>>,
}

impl Team {
    fn can_push(&self) -> bool {
        let code = self.units_map.as_ref().and_then(|units| units.get("repo.code"));
        matches!(self.permission, Access::Admin | Access::Owner)
            || code.is_some_and(|access| *access != Access::Less)
    }
}

#[derive(Deserialize)]
struct OrganizationPermissions {
    is_owner: bool,
}

#[derive(Deserialize)]
struct Search {
    data: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
struct OwnAccount {
    restricted: bool,
}

/// The permission route answers only an admin, and overlooks teams that write. The assignees are
/// every writer, and also the members of teams that only read.
pub(super) fn can_write(forge: &impl CommonRoutes, repo: &RepoName, user: &User) -> Result<bool> {
    if is_ghost(user) {
        return Ok(false);
    }
    let (client, what) = (forge.client(), format!("repository {repo}"));
    let reply = forge.get_permission(repo, user)?;
    if reply.is_success() && client.parse::<Permission>(&reply, &what)?.permission != Access::Less {
        return Ok(true);
    }
    let assignees: Vec<Account> = client.get(&format!("{}/assignees", repo_path(repo)), &what)?;
    if !assignees.iter().any(|account| account.login.eq_ignore_ascii_case(&user.login)) {
        return Ok(false);
    }
    let reply = client.try_get(&format!("{}/teams", repo_path(repo)))?;
    if reply.status == NO_ORGANIZATION {
        return Ok(true);
    }
    let teams: Vec<Team> = client.parse(&reply, &what)?;
    if teams.iter().all(Team::can_push) {
        return Ok(true);
    }
    is_proved_writer(client, &forge.get_repository(repo)?.owner.login, &teams, user)
}

/// For an assignee of a repository that also has teams that only read.
fn is_proved_writer(client: &Client, owner: &str, teams: &[Team], user: &User) -> Result<bool> {
    let (owner, login) = (encode(owner), encode(&user.login));
    for team in teams.iter().filter(|team| team.can_push()) {
        // Only a team's members and the organization's owners are told.
        if client.try_get(&format!("/teams/{}/members/{login}", team.id))?.is_success() {
            return Ok(true);
        }
    }
    let path = format!("/users/{login}/orgs/{owner}/permissions");
    if get_if_shown(client, &path)?.is_some_and(|found: OrganizationPermissions| found.is_owner) {
        return Ok(true);
    }
    // An assignee from outside the organization is a collaborator who writes. Only a member is told
    // of every other member.
    let Some(own) = get_if_shown::<Account>(client, "/user")? else { return Ok(false) };
    let membership =
        |login: &str| client.try_get(&format!("/orgs/{owner}/members/{}", encode(login)));
    Ok(membership(&own.login)?.is_success() && membership(&user.login)?.status == 404)
}

/// The API does not give an account's type, but its search finds only people.
pub(super) fn is_bot(client: &Client, account: &Account) -> Result<bool> {
    if account.id <= 0 {
        return Ok(account.id == ACTIONS_USER_ID);
    }
    // The search also leaves out private people, and nearly everybody for a restricted token.
    if !matches!(account.visibility, Some(Visibility::Public | Visibility::Limited)) {
        return Ok(false);
    }
    let found = get_if_shown::<Search>(client, &format!("/users/search?uid={}", account.id))?;
    Ok(found.is_some_and(|found| found.data.is_empty())
        && get_if_shown(client, "/user")?.is_some_and(|own: OwnAccount| !own.restricted))
}

/// `None` where the token's scopes or the server's settings hide it.
fn get_if_shown<T: DeserializeOwned>(client: &Client, path: &str) -> Result<Option<T>> {
    let reply = client.try_get(path)?;
    reply.is_success().then(|| client.parse(&reply, "account")).transpose()
}
