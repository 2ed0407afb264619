//! What has happened lately, ordered by what needs the person.

mod entry;

use std::collections::BTreeMap;
use std::time::Duration;

use baton_core::failure::Failure;
use baton_core::project::ProjectKey;
use baton_core::run::{State, Summary, Usage};
use baton_ledger::{InboxRow, RunFilter};
use jiff::Timestamp;

pub use self::entry::{Group, ReportEntry};
use crate::{RunReader, RunView};

pub const DEFAULT_PERIOD: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Report {
    /// By group, and the newest first in each.
    pub entries: Vec<ReportEntry>,
    /// All that these runs have used in their whole lives.
    pub usage: Usage,
}

impl Report {
    pub fn groups(&self) -> impl Iterator<Item = (Group, &[ReportEntry])> {
        let groups = self.entries.chunk_by(|one, other| one.group == other.group);
        groups.map(|entries| (entries[0].group, entries))
    }
}

impl RunReader {
    /// The runs that were active within `period`, and older ones that still need the person. With no
    /// `project`, those of every project.
    pub fn report(
        &self,
        project: Option<&ProjectKey>,
        period: Duration,
    ) -> Result<Report, Failure> {
        let since = Timestamp::now().checked_sub(period).unwrap_or(Timestamp::MIN);
        let (inbox, mut entries, mut newest_on) = (self.inbox()?, Vec::new(), BTreeMap::new());
        for view in self.views(project.map_or(RunFilter::All, RunFilter::Project), None)? {
            let RunView { summary: run, updated_at, .. } = &view;
            let items: Vec<InboxRow> =
                inbox.iter().filter(|item| item.run == run.id).cloned().collect();
            let newest = run.task_id.map(|task| *newest_on.entry(task).or_insert(run.id));
            let successor = newest.filter(|newest| *newest != run.id);
            let is_recent = *updated_at >= since || !items.is_empty() || !run.state.has_ended();
            if is_recent || may_need_person(run) {
                let entry = self.report_entry(view, items, successor);
                entries.extend((is_recent || entry.group.needs_person()).then_some(entry));
            }
        }
        entries.sort_by_key(|entry| entry.group);
        let mut usage = Usage::default();
        entries.iter().for_each(|entry| usage += entry.view.summary.usage);
        Ok(Report { entries, usage })
    }
}

/// A person who has landed, aborted or cleaned a run is done with it.
fn may_need_person(run: &Summary) -> bool {
    run.landed.is_none()
        && run.state != State::Aborted
        && run.branch.is_some()
        && run.workdir.exists()
}
