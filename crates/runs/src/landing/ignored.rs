//! Finding the ignored files that may be a run's work, and that no commit holds.

use std::fs::{self, Metadata};
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::SystemTime;

use baton_checks::{IgnoredKind, ignored_kind};
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::Event;
use baton_workspace::Workspace;

use crate::RunReader;

/// Files with which tools mark a folder of any name as their own output.
const GENERATED_MARKS: [&str; 3] = ["CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"];

type Period = RangeInclusive<SystemTime>;

impl RunReader {
    /// Lists the ignored files of a run's worktree that can't be had again. It leaves out build
    /// output, caches, dependencies, what `setup` made, and what the main checkout has too.
    pub(super) fn ignored_work(
        &self,
        id: RunId,
        worktree: &Workspace,
    ) -> Result<Vec<String>, Failure> {
        let (top, checkout) = (worktree.top(), &worktree.project().root);
        let is_generated = |path: &Path| {
            let path_there = top.join(path);
            let slash = if path_there.is_dir() { "/" } else { "" };
            ignored_kind(&format!("{}{slash}", path.display())) != IgnoredKind::Other
                || GENERATED_MARKS.iter().any(|mark| path_there.join(mark).exists())
                || is_in_go_cache(&path_there)
        };
        let mut files = worktree.ignored_files(&is_generated)?;
        if !files.is_empty() {
            let setups = self.setup_periods(id)?;
            files.retain(|path| {
                let file = top.join(path);
                !file.symlink_metadata().is_ok_and(|file| is_written_within(&file, &setups))
                    && !has_same_bytes(&file, &checkout.join(path))
            });
        }
        Ok(files.iter().map(|path| path.to_string_lossy().into_owned()).collect())
    }

    /// The periods in which the worktree was being set up, and nothing else worked in it.
    fn setup_periods(&self, id: RunId) -> Result<Vec<Period>, Failure> {
        let (mut periods, mut began) = (Vec::new(), None);
        self.replay(id, |logged, _| {
            let time = SystemTime::UNIX_EPOCH + logged.record.time.as_duration().unsigned_abs();
            match logged.event {
                Event::SetupStarted { .. } => began = Some(time),
                Event::KeeperLost => began = None,
                Event::CheckStarted { .. }
                | Event::EngineStarted { .. }
                | Event::TakeoverStarted(_)
                | Event::Paused { .. }
                | Event::Ended(_) => periods.extend(began.take().map(|began| began..=time)),
                _ => {}
            }
        })?;
        Ok(periods)
    }
}

/// Go's module cache has no mark, and is wherever `GOPATH` or `GOMODCACHE` says.
fn is_in_go_cache(path: &Path) -> bool {
    let is_module = path.file_name().is_some_and(|name| name.to_string_lossy().contains("@v"))
        && path.metadata().is_ok_and(|it| it.is_dir() && it.permissions().readonly());
    is_module || ["cache/download", "cache/lock", "pkg/sumdb"].iter().any(|end| path.ends_with(end))
}

/// Whether a file was created in one of the periods, and has not been written outside of them.
fn is_written_within(file: &Metadata, periods: &[Period]) -> bool {
    let Ok(modified) = file.modified() else { return false };
    let created = file.created().unwrap_or(modified);
    // An unpacked file keeps a modification time from before it was created.
    [created, modified.max(created)]
        .iter()
        .all(|time| periods.iter().any(|period| period.contains(time)))
}

fn has_same_bytes(one: &Path, other: &Path) -> bool {
    let size = |path: &Path| path.metadata().ok().filter(Metadata::is_file).map(|file| file.len());
    size(one).is_some_and(|bytes| Some(bytes) == size(other))
        && matches!((fs::read(one), fs::read(other)), (Ok(one), Ok(other)) if one == other)
}
