//! The line by which a landing's commit names the work, also after a squash or a rebase.

use baton_core::ids::CommitId;

use super::types::Landing;
use crate::{Result, Workspace, git};

pub(crate) const TRAILER: &str = "Baton-Work: ";

/// The commit that this line of a message says was landed. It need not be in this clone.
pub(crate) fn landed_work(line: &str) -> Option<CommitId> {
    let id = line.trim().strip_prefix(TRAILER)?;
    let is_id = [40, 64].contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_id.then(|| CommitId(id.into()))
}

impl Workspace {
    pub(super) fn with_trailer(&self, message: &str, landing: &Landing) -> Result<Vec<u8>> {
        self.git(&["interpret-trailers", "--no-divider", "--where=end", "--if-missing=add"])
            .args(["--if-exists=addIfDifferent", &format!("--trailer={TRAILER}{}", landing.work)])
            .settings(&["trailer.separators=:"])
            .input(format!("{}\n", message.replace('\0', "").trim()).into_bytes())
            .bytes()
    }

    /// Returns the commit that a landing's trailer names, if this clone has it.
    pub fn work_landed_by(&self, commit: &CommitId) -> Result<Option<CommitId>> {
        let message = self.git(&["rev-list", "-1", "--format=%B", &commit.0, "--"]).bytes()?;
        let Some(work) = git::text(&message).lines().rev().find_map(landed_work) else {
            return Ok(None);
        };
        let exists = self.offline(&["cat-file", "-e", &format!("{work}^{{commit}}")]);
        Ok(exists.bytes_if_ok()?.map(|_| work))
    }

    /// Whether `onto` has all of `work`, by a merge or by a squash that a landing made.
    pub fn has_landed(&self, onto: &CommitId, work: &CommitId) -> Result<bool> {
        Ok(self.reaches(onto, work)? || self.landed(onto, work)?.contains(work))
    }

    /// The commits of `work` that were squashed into `onto`, the oldest first.
    pub(super) fn landed(&self, onto: &CommitId, work: &CommitId) -> Result<Vec<CommitId>> {
        let messages = self
            .git(&["rev-list", "--topo-order", "--format=%B", "--fixed-strings", "--grep", TRAILER])
            .args([&format!("{work}..{onto}"), "--"])
            .bytes()?;
        let landed: Vec<_> = git::text(&messages).lines().filter_map(landed_work).collect();
        if landed.is_empty() {
            return Ok(landed);
        }
        let own = self.commits(onto, work)?.into_iter().map(|commit| commit.id);
        Ok(own.filter(|commit| landed.contains(commit)).collect())
    }
}
