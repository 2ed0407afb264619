//! Why a pull request was not brought up to date, sorted by whether to try again.

use baton_core::failure::Failure;

#[derive(Debug)]
pub(super) enum PullRequestError {
    Forge(baton_forge::Error),
    /// The same work would fail in the same way.
    Final(Failure),
    Other(Failure),
}

pub(super) type Attempt<T = ()> = Result<T, PullRequestError>;

impl PullRequestError {
    pub fn into_failure(self) -> Failure {
        match self {
            Self::Forge(error) => error.into(),
            Self::Final(failure) | Self::Other(failure) => failure,
        }
    }
}

impl From<baton_forge::Error> for PullRequestError {
    fn from(error: baton_forge::Error) -> Self {
        Self::Forge(error)
    }
}

impl From<baton_workspace::Error> for PullRequestError {
    /// Its own hint is about the repository, which is seldom what fails here.
    fn from(error: baton_workspace::Error) -> Self {
        Self::Other(Failure { hint: None, ..error.into() })
    }
}

impl From<Failure> for PullRequestError {
    fn from(failure: Failure) -> Self {
        Self::Other(failure)
    }
}
