//! Whether an event's run has to wait for the person.

use baton_config::workflow::{AccountType, ForgeTrigger};
use baton_core::forge::{ForgeKind, RepoName};
use baton_core::forge_event::EventKind;
use baton_core::text;
use baton_forge::{Error, Event, Result, User};

use super::connection::Connection;

pub fn account_type(connection: &Connection, user: &User) -> AccountType {
    match connection.api.kind() {
        _ if user.is_bot => AccountType::Bot,
        ForgeKind::GitHub => AccountType::Person,
        ForgeKind::Gitea => AccountType::PersonOrBot,
    }
}

/// The words for the inbox. `sets` are the filters that the event has passed. After an error it has
/// to be asked again.
pub fn needed(
    connection: &Connection,
    repo: &RepoName,
    event: &Event,
    sets: &[&ForgeTrigger],
) -> Result<Option<String>> {
    let doubt = |user: &User| {
        let (account, me) = (account_type(connection, user), connection.me.as_deref());
        if sets.iter().any(|set| set.names(&user.login, account, me)) {
            return Ok(None);
        }
        let who = text::gist(&user.login, 60);
        match connection.api.can_write(repo, user) {
            Ok(true) => Ok(None),
            Ok(false) => Ok(Some(format!("{who}, who can't write to {repo}"))),
            Err(error @ (Error::Refused { .. } | Error::NotFound { .. })) => {
                Ok(Some(format!("{who}, who may be unable to write to {repo} ({error})")))
            }
            Err(error) => Err(error),
        }
    };
    let (what, url) = (&event.data, text::gist(&event.data.url, 300));
    // A push is its own proof, and on Gitea a CI result's actor is who pushed.
    let has_pushed = what.event == EventKind::Push
        || (what.event == EventKind::WorkflowRun && connection.api.kind() == ForgeKind::Gitea);
    if has_pushed {
        return Ok(None);
    } else if let Some(actor) = doubt(&event.actor)? {
        return Ok(Some(format!("The event ({what}) is from {actor}: {url}")));
    }
    let Some(author) = event.unreviewed_author.as_ref().map(doubt).transpose()?.flatten() else {
        return Ok(None);
    };
    let actor = text::gist(&what.actor, 60);
    Ok(Some(match what.event {
        EventKind::WorkflowRun => format!("The event ({what}) is of a commit from {author}: {url}"),
        _ => format!(
            "The event ({what}) is from {actor}, but what it is about may have been changed since by \
             {author}: {url}"
        ),
    }))
}
