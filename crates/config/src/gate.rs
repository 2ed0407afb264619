//! Loads a run's policy, and judges calls with it against the real file system.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use baton_core::call::{EngineFolders, RuleId, Ruling, ToolCall};
use baton_core::launch::Environment;
use baton_core::project::Project;
use baton_core::record::Digest;
use baton_core::run::Spec;
use baton_policy::{Disk, Layer, Policy, Rule, RunInfo, Verdict};
use jiff::civil::Time;

use crate::delivery::QuietHours;
use crate::disk::RealDisk;
use crate::files::{self, CONFIG, LOCAL_POLICY, POLICY, project_folder};
use crate::policy_file::{PolicyFile, PolicyParser};
use crate::trust::{self, TrustRecord};
use crate::workflow::{MAX_ENTRIES, WORKFLOWS};
use crate::{Error, Home, engines};

/// The facts about a run that its gate needs.
#[derive(Clone, Debug)]
pub struct GateContext<'a> {
    pub workdir: PathBuf,
    pub workflow: Option<String>,
    pub tags: Vec<String>,
    /// The engine's environment, for the variables that commands use.
    pub env: &'a Environment,
}

impl<'a> GateContext<'a> {
    pub fn of_run(spec: &Spec, env: &'a Environment) -> Self {
        let workflow = spec.workflow.clone().map(|workflow| (workflow.name, workflow.tags));
        let (workflow, tags) = workflow.unzip();
        Self { workdir: spec.workdir.clone(), workflow, tags: tags.unwrap_or_default(), env }
    }
}

pub struct Gate {
    policy: Policy,
    disk: RealDisk,
    warnings: Vec<String>,
    /// Those of the first layer that has the key.
    quiet_hours: Option<Vec<QuietHours>>,
    /// The files whose content the fingerprint covers, apart from the workflows.
    config_files: Vec<PathBuf>,
    workflows: PathBuf,
    binaries: Vec<PathBuf>,
}

impl Gate {
    pub fn load(home: &Home, project: &Project, context: GateContext<'_>) -> Result<Self, Error> {
        let mut gate = Self::floor_only(home, project, context);
        let trusted = TrustRecord::read(home, project);
        let mut parser = PolicyParser::default();
        let folder = project_folder(project);
        for (label, folder, name) in [
            ("local", &folder, LOCAL_POLICY),
            ("personal", &home.config, POLICY),
            ("project", &folder, POLICY),
        ] {
            let file = folder.join(name);
            gate.warnings.extend(files::misnamed_warning(&file));
            let Some(text) = files::read(&file)? else { continue };
            let PolicyFile { layer, quiet_hours } =
                parser.file(label, &file, &text, label == "project")?;
            let trusted = *folder == home.config
                || trusted.trusts(name, &text)
                || name == LOCAL_POLICY && trust::local_policy_is_personal(project);
            if !trusted
                && (!layer.rules.is_empty() || layer.default.is_some() || quiet_hours.is_some())
            {
                gate.warnings.push(format!(
                    "this project's {name} is not trusted, so it can only tighten: lk trust"
                ));
            }
            gate.quiet_hours = gate.quiet_hours.take().or(quiet_hours.filter(|_| trusted));
            gate.policy.layers.push(Layer { trusted, ..layer });
        }
        gate.warnings.extend(parser.warnings);
        Ok(gate)
    }

    /// Makes a gate with no written rules. It parses no file, so it works when a policy is broken.
    pub fn floor_only(home: &Home, project: &Project, context: GateContext<'_>) -> Self {
        let folder = project_folder(project);
        let mut config_files =
            Vec::from([POLICY, LOCAL_POLICY, CONFIG].map(|name| folder.join(name)));
        config_files.extend([
            home.config.join(POLICY),
            home.config.join(CONFIG),
            trust::record_path(home, project),
        ]);
        let program = baton_platform::program::path();
        let binaries: Vec<_> = program
            .iter()
            .flat_map(|program| ["lk", "memprove"].map(|name| program.with_file_name(name)))
            .collect();
        let workflows = folder.join(WORKFLOWS);

        let mut protected = vec![folder, home.config.clone(), home.state.clone()];
        protected.extend(binaries.iter().cloned());
        // A file that is linked in from a dotfiles repository is edited over there.
        protected.extend(
            config_files
                .iter()
                .chain([&workflows])
                .filter(|file| file.is_symlink())
                .filter_map(|file| file.canonicalize().ok()),
        );

        let temporary =
            ["/tmp", "/var/tmp", "/dev/shm"].into_iter().chain(context.env.get("TMPDIR"));
        let run = RunInfo {
            workdir: resolve_existing(&context.workdir),
            subfolder: None,
            root: resolve_existing(&project.root),
            git_dir: project.git_dir.clone(),
            branch: None,
            home: resolve_existing(&home.user),
            worktrees: resolve_existing(&home.worktrees),
            temporary: temporary
                .map(Path::new)
                .filter(|folder| folder.is_absolute())
                .map(resolve_existing)
                .collect(),
            protected,
            secret: Self::secret_paths(home),
            env: context.env.clone(),
            tools: engines::tool_catalogs(),
            engine_folders: engine_folders(home, project, context.env),
            workflow: context.workflow,
            tags: context.tags,
        };
        Self {
            policy: Policy { layers: Vec::new(), run },
            disk: RealDisk::default(),
            warnings: Vec::new(),
            quiet_hours: None,
            config_files,
            workflows,
            binaries,
        }
    }

    /// Names the run's own branch, by which its entries in git's stash are known.
    #[must_use]
    pub fn on_branch(mut self, branch: Option<String>) -> Self {
        self.policy.run.branch = branch;
        self
    }

    /// Names the folder of the workdir in which the engine starts.
    #[must_use]
    pub fn in_subfolder(mut self, subfolder: Option<&Path>) -> Self {
        self.policy.run.subfolder = subfolder.map(Path::to_owned);
        self
    }

    /// Judges as if the workdir, which need not exist, were a worktree with the files of `checkout`.
    #[must_use]
    pub fn with_files_of(self, checkout: &Path) -> Self {
        Self { disk: RealDisk::with_worktree(&self.policy.run.workdir, checkout), ..self }
    }

    /// Returns the personal config and its folder, if the file has a server's URL anywhere in it.
    pub fn secret_paths(home: &Home) -> Vec<PathBuf> {
        let file = home.config.join(CONFIG);
        let text = files::read(&file).ok().flatten().unwrap_or_default();
        match ["postgres://", "postgresql://", "password=", "password ="]
            .iter()
            .any(|sign| text.contains(sign))
        {
            true => vec![file, home.config.clone()],
            false => Vec::new(),
        }
    }

    /// Judges a call, with the floor. The rules in `granted` notify instead of asking.
    pub fn judge(&self, call: &ToolCall, granted: &[RuleId]) -> Ruling {
        self.explain(call, granted).ruling
    }

    /// Judges a call, and returns the findings along with the ruling.
    pub fn explain(&self, call: &ToolCall, granted: &[RuleId]) -> Verdict {
        self.policy.judge(call, granted, &self.disk)
    }

    /// Returns the floor's ruling alone, or `None` if the floor does not apply to the call.
    pub fn floor(&self, call: &ToolCall) -> Option<Ruling> {
        self.policy.floor(call, &self.disk)
    }

    /// Returns the paths that the floor protects. They need not exist.
    pub fn protected(&self) -> &[PathBuf] {
        &self.policy.run.protected
    }

    /// Returns the written rules, in the order of their layers.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.policy.layers.iter().flat_map(|layer| &layer.rules)
    }

    /// Whether notes go unannounced at this local time.
    pub fn is_quiet_at(&self, time: Time) -> bool {
        self.quiet_hours.iter().flatten().any(|hours| hours.contains(time))
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Returns a digest of each protected file that exists, except the ledger and the runs' files.
    pub fn fingerprint(&self) -> BTreeMap<PathBuf, Digest> {
        let workflows = self
            .disk
            .list(&self.workflows, MAX_ENTRIES)
            .into_iter()
            .map(|name| self.workflows.join(name));
        let config_files = self.config_files.iter().cloned().chain(workflows).filter_map(|file| {
            let digest = match files::read(&file) {
                Ok(text) => text.map(Digest::of),
                Err(_) => metadata_digest(&file),
            };
            Some((file, digest?))
        });
        config_files
            .chain(
                self.binaries
                    .iter()
                    .filter_map(|file| Some((file.clone(), metadata_digest(file)?))),
            )
            .collect()
    }
}

/// Returns every engine's folders with their links resolved. A folder of notes that holds the home
/// or the project is left out, since whatever is in one can be written unasked.
fn engine_folders(home: &Home, project: &Project, env: &Environment) -> EngineFolders {
    let mut all = EngineFolders::default();
    let own = [&home.user, &project.root].map(|folder| resolve_existing(folder));
    for engine in baton_engine::all() {
        let EngineFolders { notes, subagent_worktrees } = engine.folders(env, &home.user, project);
        let notes = notes.iter().map(|folder| resolve_existing(folder));
        all.notes.extend(notes.filter(|folder| !own.iter().any(|it| it.starts_with(folder))));
        let worktrees = subagent_worktrees.iter();
        all.subagent_worktrees.extend(worktrees.map(|(it, name)| (resolve_existing(it), *name)));
    }
    all
}

/// Returns a digest of a file's metadata, for a file that is too large to read each time.
fn metadata_digest(file: &Path) -> Option<Digest> {
    let meta = fs::symlink_metadata(file).ok()?;
    Some(Digest::of(format!(
        "{:?}",
        (meta.ino(), meta.len(), meta.mode(), meta.mtime(), meta.mtime_nsec())
    )))
}

/// Resolves links as far as the path exists, since a run's worktree may not be there yet.
fn resolve_existing(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|known| {
        let rest = path.strip_prefix(known).ok()?;
        Some(known.canonicalize().ok()?.components().chain(rest.components()).collect())
    });
    resolved.unwrap_or_else(|| path.to_owned())
}
