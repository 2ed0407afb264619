//! Which of a repository's events fire one workflow.

use baton_config::workflow::{ForgeTrigger, TriggerEntry};
use baton_core::failure::Failure;
use baton_core::forge::RepoName;
use baton_core::forge_event::{Action, ForgeEvent};
use baton_core::run::Run;
use baton_forge::Event;
use baton_ledger::firings::Outcome;
use baton_runs::workflows::ForgeEventCause;
use baton_runs::{RunReader, TriggerEvent};
use jiff::Timestamp;

use super::approval::{self, account_type};
use super::connection::{Connection, Fetched};
use super::mark::Feed;
use super::subscription::{Found, Subscription, filters};

/// What one reading of a repository has given.
pub struct Listing {
    /// Its present name.
    pub repo: RepoName,
    /// The project's remote for it, if there is one.
    pub remote: Option<String>,
    /// By the forge's clock, and before the first request.
    pub read_at: Timestamp,
    pub events: Vec<Event>,
}

pub struct Selection<'a> {
    pub connection: &'a mut Connection,
    pub reader: &'a RunReader,
    pub listing: &'a Listing,
    pub subscription: &'a mut Subscription,
}

impl Selection<'_> {
    /// Deals with the new events of `feeds`. Those that it has to leave are met at the next poll.
    pub fn run(&mut self, feeds: &[Feed]) -> baton_forge::Result<()> {
        let mut sets = self.subscription.entries.iter().filter_map(filters);
        if self.connection.me.is_none() && sets.any(ForgeTrigger::needs_me) {
            let failure = Failure::new("the forge does not tell this token who `me` is");
            self.subscription.add_problem(&failure.hint("give the token the scope `read:user`"));
            return Ok(());
        }
        let mut is_complete = true;
        for event in &self.listing.events {
            let ForgeEvent { id, event: kind, occurred_at, .. } = &event.data;
            let mark = &self.subscription.mark;
            let has_it = |feed: &&Feed| feed.kind == *kind && mark.start(feed) <= *occurred_at;
            let own: Vec<_> = feeds.iter().filter(has_it).collect();
            if !self.subscription.mark.has_seen(id)
                && let Err(failure) = self.consider(event, &own)?
            {
                self.subscription.add_problem(&failure);
                is_complete = false;
                continue;
            }
            own.iter().for_each(|feed| self.subscription.mark.add_seen(feed, id, *occurred_at));
        }
        for feed in feeds.iter().filter(|_| is_complete) {
            self.subscription.mark.advance(feed, self.listing.read_at);
        }
        Ok(())
    }

    /// The inner error holds up only this event.
    fn consider(
        &mut self,
        event: &Event,
        feeds: &[&Feed],
    ) -> baton_forge::Result<Result<(), Failure>> {
        let (account, me) = (account_type(self.connection, &event.actor), &self.connection.me);
        let passes = |set: &ForgeTrigger| {
            Feed::all_of(set).iter().any(|feed| feeds.contains(&feed))
                && set.matches(&event.data, account, me.as_deref())
        };
        if !self.subscription.mark.sets_at(event.data.occurred_at).iter().any(passes) {
            return Ok(Ok(()));
        }
        let entries = self.subscription.entries.iter().filter(|it| filters(it).is_some_and(passes));
        let (met, unmet): (Vec<_>, Vec<_>) =
            entries.map(|it| (it, self.unmet(it, &event.data))).partition(|(_, why)| why.is_none());
        let mut data = event.data.clone();
        if met.is_empty() {
            let reason = unmet.into_iter().find_map(|(_, why)| why);
            reason.into_iter().for_each(|reason| self.add(data.clone(), None, skipped(reason)));
            return Ok(Ok(()));
        }
        let sets: Vec<_> = met.into_iter().filter_map(|(entry, _)| filters(entry)).collect();
        data.needs_approval = approval::needed(self.connection, &self.listing.repo, event, &sets)?;
        Ok(self.fire(data, feeds))
    }

    /// Why an event does not meet an entry's `if`.
    fn unmet(&self, entry: &TriggerEntry, event: &ForgeEvent) -> Option<String> {
        let condition = entry.condition.as_ref()?;
        let event = TriggerEvent::Github(Box::new(event.clone()));
        condition.refusal(&event.fields(&event.to_json(), &self.subscription.workflow))
    }

    fn fire(&mut self, mut event: ForgeEvent, feeds: &[&Feed]) -> Result<(), Failure> {
        let failed = self.fetch_start(&mut event)?;
        let is_mine = self.connection.me.iter().all(|me| me.eq_ignore_ascii_case(&event.actor));
        match self.reader.cause_of(&event, is_mine, self.connection.api.clock_skew())? {
            ForgeEventCause::Run(run) if self.is_first_of(&run, &event, feeds) => {
                self.add(event, Some(*run), failed);
            }
            ForgeEventCause::UnknownRun => {
                self.add(event, None, skipped("Baton wrote it, in a run that is not here".into()));
            }
            _ => self.add(event, None, failed),
        }
        Ok(())
    }

    /// A run puts a label on once, so a second time is the person's doing.
    fn is_first_of(&mut self, run: &Run, event: &ForgeEvent, feeds: &[&Feed]) -> bool {
        let Some(label) = event.label.as_ref().filter(|_| event.action == Some(Action::Labeled))
        else {
            return true;
        };
        let (mark, id) = (&mut self.subscription.mark, format!("{}:{label}", run.spec.id));
        let is_first = !mark.has_seen(&id);
        feeds.iter().for_each(|feed| mark.add_seen(feed, &id, event.occurred_at));
        is_first
    }

    /// Fetches the commit that the event's run starts from. It has failed if that is gone for good.
    fn fetch_start(&mut self, event: &mut ForgeEvent) -> Result<Option<Outcome>, Failure> {
        let is_wanted = !event.event.has_issue() || self.subscription.starts_from_trigger;
        let commit = event.commit.clone().filter(|_| is_wanted);
        let Some((remote, commit)) = self.listing.remote.as_ref().zip(commit) else {
            return Ok(None);
        };
        event.start_commit = Some(commit.clone());
        match self.connection.fetch(remote, &commit) {
            Fetched::NotYet(failure) => return Err(failure),
            Fetched::Never(failure) => {
                return Ok(Some(Outcome::Failed { reason: failure.to_string() }));
            }
            Fetched::Present if event.title.is_empty() => {
                event.title = self.connection.checkout.subject(&commit)?;
            }
            Fetched::Present => {}
        }
        Ok(None)
    }

    fn add(&mut self, mut event: ForgeEvent, cause: Option<Run>, refusal: Option<Outcome>) {
        event.clip();
        let event = TriggerEvent::Github(Box::new(event));
        self.subscription.found.push(Found { event, cause, refusal });
    }
}

fn skipped(reason: String) -> Option<Outcome> {
    Some(Outcome::Skipped { reason })
}
