//! Talks to the forge of a git remote. It knows nothing of git or of runs, and stores nothing.

mod address;
mod error;
mod events;
mod forge;
mod gitea;
mod github;
mod http;
mod labels;
mod program;
mod routes;
mod token;
mod types;
mod wire;

use baton_core::forge::ForgeKind;
use baton_core::launch::Environment;

pub use address::RemoteAddress;
pub use error::{Error, Result};
pub use forge::Forge;
pub use token::TOKEN_VARIABLES;
pub use types::{
    Comment, Event, FailedCheck, Issue, LineComment, NewPullRequest, PullRequest, Repository,
    Review, ReviewState, User,
};

/// Finds the token for a remote's forge, and makes no request. `configured` is `forge.kind` from the
/// personal config or a trusted one.
///
/// The token is read once, so a caller that meets [`Error::BadToken`] connects again for a new one.
pub fn connect(
    address: &RemoteAddress,
    configured: Option<ForgeKind>,
    env: &Environment,
) -> Result<Box<dyn Forge>> {
    let (kind, token) = token::find(address, configured, env)?;
    let client = http::Client::new(address, kind, token, env);
    Ok(match kind {
        ForgeKind::GitHub => Box::new(github::GitHub::new(client)),
        ForgeKind::Gitea => Box::new(gitea::Gitea::new(client, address.origin())),
    })
}
