//! What the person has agreed to in a project's files. Trust is in one exact text of one file.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;

use baton_core::failure::Failure;
use baton_core::project::Project;
use baton_core::record::Digest;
use serde::{Deserialize, Serialize};

use crate::files::{self, CONFIG, FOLDER, LOCAL_POLICY, POLICY, project_folder};
use crate::policy_file::Reader;
use crate::workflow::{self, Workflow};
use crate::{Config, Error, Home};

/// The stored record. It keeps whole texts, so that `lk trust` can show what changed.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Trusted {
    /// The checkout, by which the daemon finds it.
    pub root: Option<String>,
    pub files: BTreeMap<String, String>,
}

impl Trusted {
    /// A record that is missing or damaged trusts nothing.
    pub fn read(home: &Home, project: &Project) -> Self {
        Self::at(&record(home, project))
    }

    /// Every project's.
    pub fn all(home: &Home) -> impl Iterator<Item = Self> {
        let entries = fs::read_dir(folder(home)).into_iter().flatten().flatten();
        let records = entries.map(|entry| entry.path());
        records.filter(|file| file.extension().is_some_and(|e| e == "json")).map(|f| Self::at(&f))
    }

    fn at(record: &Path) -> Self {
        serde_json::from_slice(&fs::read(record).unwrap_or_default()).unwrap_or_default()
    }

    pub fn holds(&self, name: &str, text: &str) -> bool {
        self.files.get(name).is_some_and(|trusted| trusted == text)
    }
}

/// Filed under the checkout's path: another clone of the same repository is not trusted with it.
pub(crate) fn record(home: &Home, project: &Project) -> PathBuf {
    let key = Digest::of(project.root.as_os_str().as_encoded_bytes());
    folder(home).join(format!("{key}.json"))
}

/// Where the records are.
pub fn folder(home: &Home) -> PathBuf {
    home.state.join("trust")
}

/// Whether git shows that `policy.local.yaml` did not come with the repository.
pub(crate) fn local_policy_is_personal(project: &Project) -> bool {
    if !project.is_git() {
        return false;
    }
    let mut git = Command::new("git");
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_"))
    {
        git.env_remove(name);
    }
    // A monitor or a partial clone's fetch would run a program that the repository's config names.
    git.env("GIT_NO_LAZY_FETCH", "1");
    git.args(["-c", "core.fsmonitor=false", "ls-files", "-z", "--", &format!(":(icase){FOLDER}")]);
    let Ok(listed) = git.current_dir(&project.root).output() else { return false };
    // The folder itself is listed when it is a link or a submodule.
    let shipped = [FOLDER.to_owned(), format!("{FOLDER}/{LOCAL_POLICY}")];
    let is_shipped =
        |name: &[u8]| shipped.iter().any(|path| name.eq_ignore_ascii_case(path.as_bytes()));
    listed.status.success() && !listed.stdout.split(|byte| *byte == 0).any(is_shipped)
}

/// A file that is not as it was when last trusted. `None` is no file.
#[derive(Debug, PartialEq, Eq)]
pub struct Change {
    pub file: PathBuf,
    pub before: Option<String>,
    pub now: Option<String>,
}

/// A project's files as they were read once, so that what is shown is what gets trusted.
pub struct Review {
    pub changes: Vec<Change>,
    pub warnings: Vec<String>,
    now: Trusted,
    record: PathBuf,
}

impl Review {
    /// Fails on a file that could not be used.
    pub fn open(home: &Home, project: &Project) -> Result<Self, Error> {
        let mut before = Trusted::read(home, project);
        let (mut now, mut changes, mut reader) =
            (Trusted::default(), Vec::new(), Reader::default());
        now.root = project.root.to_str().map(str::to_owned);
        let mut names = Vec::from([POLICY, LOCAL_POLICY, CONFIG].map(str::to_owned));
        let workflows = workflow::files(project, &mut reader.warnings)?;
        let removed = before.files.keys().filter(|name| !names.contains(name)).cloned();
        let workflows: BTreeSet<_> = workflows.into_iter().chain(removed).collect();
        names.extend(workflows);
        for name in names.iter().map(String::as_str) {
            let file = project_folder(project).join(name);
            let text = files::read(&file)?;
            if let Some(text) = &text {
                match name {
                    CONFIG => {
                        Config::default().apply(&file, text, crate::config::Source::Trusted)?
                    }
                    POLICY | LOCAL_POLICY => drop(reader.layer(name, &file, text)?),
                    _ => reader.warnings.extend(Workflow::parse(&file, text)?.warnings),
                }
                now.files.insert(name.to_owned(), text.clone());
            }
            let before = before.files.remove(name);
            if before != text {
                changes.push(Change { file, before, now: text });
            }
        }
        Ok(Self { changes, warnings: reader.warnings, now, record: record(home, project) })
    }

    /// Whether the project has no file to trust.
    pub fn is_empty(&self) -> bool {
        self.now.files.is_empty()
    }

    pub fn accept(self, home: &Home) -> Result<(), Failure> {
        home.create_state()?;
        Ok(store(&self.record, &self.now)
            .map_err(|source| Error::Write { file: self.record, source })?)
    }
}

fn store(record: &Path, trusted: &Trusted) -> io::Result<()> {
    let folder = record.parent().unwrap_or(record);
    fs::create_dir_all(folder)?;
    let file = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(&file, serde_json::to_vec(trusted)?)?;
    file.as_file().sync_all()?;
    file.persist(record)?;
    Ok(())
}

/// Withdraws trust, and says whether there was any.
pub fn untrust(home: &Home, project: &Project) -> Result<bool, Error> {
    let file = record(home, project);
    match fs::remove_file(&file) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(source) => Err(Error::Write { file, source }),
    }
}
