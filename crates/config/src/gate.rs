//! The policy as it was when a run started, joined to the real file system.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use baton_core::call::{RuleId, Ruling, ToolCall};
use baton_core::launch::Environment;
use baton_core::project::Project;
use baton_core::record::Digest;
use baton_policy::{Disk, Entry, Layer, Policy, Site, Verdict};

use crate::files::{self, CONFIG, LOCAL_POLICY, POLICY, project_folder};
use crate::policy_file::Reader;
use crate::trust::{self, Trusted};
use crate::workflow::{MAX_ENTRIES, WORKFLOWS};
use crate::{Error, Home};

/// What a gate needs to know of its run.
#[derive(Clone, Debug)]
pub struct GateContext<'a> {
    pub workdir: PathBuf,
    pub workflow: Option<String>,
    pub tags: Vec<String>,
    /// The engine's environment, for the variables that commands use.
    pub env: &'a Environment,
}

pub struct Gate {
    policy: Policy,
    warnings: Vec<String>,
    /// The files whose content the fingerprint covers, workflows aside.
    written: Vec<PathBuf>,
    workflows: PathBuf,
    binaries: Vec<PathBuf>,
}

impl Gate {
    pub fn load(home: &Home, project: &Project, job: GateContext<'_>) -> Result<Self, Error> {
        let mut gate = Self::floor_only(home, project, job);
        let trusted = Trusted::read(home, project);
        let mut reader = Reader::default();
        let folder = project_folder(project);
        for (label, folder, name) in [
            ("local", &folder, LOCAL_POLICY),
            ("personal", &home.config, POLICY),
            ("project", &folder, POLICY),
        ] {
            let file = folder.join(name);
            gate.warnings.extend(files::misnamed(&file));
            let Some(text) = files::read(&file)? else { continue };
            let layer = reader.layer(label, &file, &text)?;
            let trusted = *folder == home.config
                || trusted.holds(name, &text)
                || name == LOCAL_POLICY && trust::local_policy_is_personal(project);
            if !trusted && (!layer.rules.is_empty() || layer.default.is_some()) {
                gate.warnings.push(format!(
                    "this project's {name} is not trusted, so it can only tighten: lk trust"
                ));
            }
            gate.policy.layers.push(Layer { trusted, ..layer });
        }
        gate.warnings.extend(reader.warnings);
        Ok(gate)
    }

    /// A gate with no written rules. It reads no file, so it works beside a broken policy.
    pub fn floor_only(home: &Home, project: &Project, job: GateContext<'_>) -> Self {
        let folder = project_folder(project);
        let mut written = Vec::from([POLICY, LOCAL_POLICY, CONFIG].map(|name| folder.join(name)));
        written.extend([
            home.config.join(POLICY),
            home.config.join(CONFIG),
            trust::record(home, project),
        ]);
        let program = std::env::current_exe();
        let binaries: Vec<_> = program
            .iter()
            .flat_map(|program| ["lk", "memprove"].map(|name| program.with_file_name(name)))
            .collect();
        let workflows = folder.join(WORKFLOWS);

        let mut protected = vec![folder, home.config.clone(), home.state.clone()];
        protected.extend(binaries.iter().cloned());
        // A file that is linked in from a dotfiles repository is edited over there.
        protected.extend(
            written
                .iter()
                .chain([&workflows])
                .filter(|file| file.is_symlink())
                .filter_map(|file| file.canonicalize().ok()),
        );

        let temporary = ["/tmp", "/var/tmp", "/dev/shm"].into_iter().chain(job.env.get("TMPDIR"));
        let site = Site {
            workdir: real(&job.workdir),
            root: real(&project.root),
            home: real(&home.user),
            worktrees: real(&home.worktrees),
            temporary: temporary
                .map(Path::new)
                .filter(|folder| folder.is_absolute())
                .map(real)
                .collect(),
            protected,
            secret: Self::secret(home),
            env: job.env.clone(),
            workflow: job.workflow,
            tags: job.tags,
        };
        Self {
            policy: Policy { layers: Vec::new(), site },
            warnings: Vec::new(),
            written,
            workflows,
            binaries,
        }
    }

    /// The personal config and its folder, if the file holds a server's URL, even in a comment.
    pub fn secret(home: &Home) -> Vec<PathBuf> {
        let file = home.config.join(CONFIG);
        let text = files::read(&file).ok().flatten().unwrap_or_default();
        match ["postgres://", "postgresql://"].iter().any(|scheme| text.contains(scheme)) {
            true => vec![file, home.config.clone()],
            false => Vec::new(),
        }
    }

    /// The ruling on a call, the floor included. The asks of `granted` rules become `notify`.
    pub fn judge(&self, call: &ToolCall, granted: &[RuleId]) -> Ruling {
        self.policy.judge(call, granted, &RealDisk).ruling
    }

    /// The ruling with all that led to it.
    pub fn explain(&self, call: &ToolCall) -> Verdict {
        self.policy.judge(call, &[], &RealDisk)
    }

    /// The floor's ruling alone: `ask-first` for a protected file, `deny` for a verb of the person's.
    pub fn floor(&self, call: &ToolCall) -> Option<Ruling> {
        self.policy.floor(call, &RealDisk)
    }

    /// The floor's paths. They need not exist.
    pub fn protected(&self) -> &[PathBuf] {
        &self.policy.site.protected
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A digest of each protected file that exists, the ledger and the runs' own files aside.
    pub fn fingerprint(&self) -> BTreeMap<PathBuf, Digest> {
        let workflows = RealDisk
            .list(&self.workflows, MAX_ENTRIES)
            .into_iter()
            .map(|name| self.workflows.join(name));
        let written = self.written.iter().cloned().chain(workflows).filter_map(|file| {
            let digest = match files::read(&file) {
                Ok(text) => text.map(Digest::of),
                Err(_) => stamp(&file),
            };
            Some((file, digest?))
        });
        written
            .chain(self.binaries.iter().filter_map(|file| Some((file.clone(), stamp(file)?))))
            .collect()
    }
}

/// Stands for the content of a file that is too large to read each time.
fn stamp(file: &Path) -> Option<Digest> {
    let meta = fs::symlink_metadata(file).ok()?;
    Some(Digest::of(format!(
        "{:?}",
        (meta.ino(), meta.len(), meta.mode(), meta.mtime(), meta.mtime_nsec())
    )))
}

/// Links are resolved as far as the path exists: a run's worktree may not be there yet.
fn real(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|known| {
        let rest = path.strip_prefix(known).ok()?;
        Some(known.canonicalize().ok()?.components().chain(rest.components()).collect())
    });
    resolved.unwrap_or_else(|| path.to_owned())
}

struct RealDisk;

impl Disk for RealDisk {
    fn entry(&self, path: &Path) -> Entry {
        match fs::symlink_metadata(path) {
            Ok(meta) if meta.is_symlink() => {
                fs::read_link(path).map_or(Entry::Missing, Entry::Link)
            }
            Ok(meta) if meta.is_dir() => Entry::Folder,
            Ok(_) => Entry::File,
            Err(_) => Entry::Missing,
        }
    }

    fn list(&self, folder: &Path, limit: usize) -> Vec<OsString> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.take(limit).map(|entry| entry.file_name()).collect()
    }
}
