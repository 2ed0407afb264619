//! What a follower does after a failure: how long it waits, and when the person hears of it.

use std::time::Duration;

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::{Event, PullRequest};
use baton_forge::Error as ForgeError;

use super::error::PullRequestError;

const FIRST_RETRY: Duration = Duration::from_secs(2);
/// Retries slow down to this many times the interval.
const SLOWEST: u32 = 10;
const LONGEST_PAUSE: Duration = Duration::from_secs(60 * 60);
/// How often the forge may fail to answer before the person hears of it.
const QUIET_FAILURES: u32 = 3;
/// How often a push that is refused is tried.
const MOST_TRIES: u32 = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// An outage or a rate limit.
    Transient,
    Token,
    Final,
    Other,
}

pub(super) struct Retry {
    pub failure: Failure,
    pub wait: Duration,
    kind: Kind,
    /// How many failures there have been in a row, with this one.
    failures: u32,
    interval: Duration,
}

impl Retry {
    pub fn new(error: PullRequestError, failures: u32, interval: Duration) -> Self {
        let doubled = FIRST_RETRY.min(interval).saturating_mul(1 << (failures - 1).min(16));
        let backoff = doubled.min(interval.saturating_mul(SLOWEST));
        let (kind, asked) = match &error {
            PullRequestError::Forge(ForgeError::RateLimited { wait, .. }) => {
                (Some(Kind::Transient), *wait)
            }
            PullRequestError::Forge(ForgeError::BadToken { .. } | ForgeError::NoToken { .. }) => {
                (Some(Kind::Token), backoff)
            }
            PullRequestError::Final(_) => (Some(Kind::Final), backoff),
            _ => (None, backoff),
        };
        let failure = error.into_failure();
        let kind =
            kind.unwrap_or(if failure.kind.is_retryable() { Kind::Transient } else { Kind::Other });
        Self { failure, wait: backoff.max(asked).min(LONGEST_PAUSE), kind, failures, interval }
    }

    /// Whether the work that is due is left to the person.
    pub fn gives_up(&self, known: &PullRequest) -> bool {
        known.is_due
            && self.is_hopeless()
            && (self.kind == Kind::Final || known.following.is_none())
    }

    /// Whether more tries of a single write are no use.
    pub fn is_hopeless(&self) -> bool {
        self.kind == Kind::Final || (self.kind == Kind::Other && self.failures >= MOST_TRIES)
    }

    pub fn needs_token(&self) -> bool {
        self.kind == Kind::Token
    }

    /// Whether `cause` is worth a note to a person who was last told `known`.
    pub fn is_news(&self, known: Option<&str>, cause: &str) -> bool {
        match known {
            Some(known) => known != cause && self.kind != Kind::Transient,
            None => {
                self.kind != Kind::Transient
                    || self.failures >= QUIET_FAILURES
                    || self.wait > self.interval
            }
        }
    }

    /// The event that opens a note, unless the person knows enough already.
    pub fn problem(&self, id: RunId, known: &PullRequest) -> Option<Event> {
        let (gives_up, failure) = (self.gives_up(known), &self.failure);
        let follow = if known.following.is_some() { " --follow" } else { "" };
        let cause = match self.kind {
            Kind::Token => format!(
                "The pull request of {id} waits: {failure}. With a new token in the environment, run `lk pr {id}{follow}`."
            ),
            _ if gives_up => format!("The pull request of {id} is not up to date: {failure}"),
            _ => format!("The pull request of {id} waits: {failure}"),
        };
        let is_news = match &known.problem {
            _ if gives_up => true,
            Some(old) if old.is_final => known.is_due,
            old => self.is_news(old.as_ref().map(|old| &*old.cause), &cause),
        };
        (is_news && known.needs_follower())
            .then_some(Event::PullRequestProblem { cause: Some(cause), gives_up })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INTERVAL: Duration = Duration::from_secs(30);

    fn outage(failures: u32) -> Retry {
        let error = ForgeError::Unavailable { host: "forge".into(), cause: "502".into() };
        Retry::new(error.into(), failures, INTERVAL)
    }

    fn due() -> PullRequest {
        PullRequest { is_due: true, ..PullRequest::default() }
    }

    #[test]
    fn an_outage_is_retried_ever_more_slowly_told_once_it_lasts_and_never_given_up() {
        assert_eq!([1, 2, 3, 99].map(|nth| outage(nth).wait.as_secs()), [2, 4, 8, 300]);
        assert_eq!(
            [2, 3].map(|nth| outage(nth).problem(RunId(1), &due()).is_some()),
            [false, true]
        );
        assert!(!outage(99).gives_up(&due()));
    }

    #[test]
    fn a_rate_limit_is_waited_out_and_a_refused_push_is_left_to_the_person_in_the_end() {
        let wait = Duration::from_secs(900);
        let limited = ForgeError::RateLimited { host: "forge".into(), wait };
        assert_eq!(Retry::new(limited.into(), 1, INTERVAL).wait, wait);
        let refused = |nth| Retry::new(Failure::new("no").into(), nth, INTERVAL).gives_up(&due());
        assert_eq!([MOST_TRIES - 1, MOST_TRIES].map(refused), [false, true]);
    }
}
