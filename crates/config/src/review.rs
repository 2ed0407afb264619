//! Compares a project's files with their trusted texts, for `lk trust`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use baton_core::failure::Failure;
use baton_core::project::Project;

use crate::config::Source;
use crate::files::{self, CONFIG, LOCAL_POLICY, POLICY, project_folder};
use crate::policy_file::PolicyParser;
use crate::trust::{TrustRecord, record_path, store};
use crate::workflow::{self, Workflow};
use crate::{Config, Error, Home};

/// A file that changed since it was last trusted. A text of `None` means that the file is absent.
#[derive(Debug, PartialEq, Eq)]
pub struct FileChange {
    pub file: PathBuf,
    pub before: Option<String>,
    pub now: Option<String>,
    /// Its triggers and outputs that were ignored at the last trust, and would now act.
    pub new_features: Vec<&'static str>,
}

/// A snapshot of a project's files, so that the text that is shown is the text that gets trusted.
pub struct TrustReview {
    pub changes: Vec<FileChange>,
    pub warnings: Vec<String>,
    now: TrustRecord,
    record: PathBuf,
}

impl TrustReview {
    /// Reads the project's files, and fails if any is invalid.
    pub fn open(home: &Home, project: &Project) -> Result<Self, Error> {
        let mut before = TrustRecord::read(home, project);
        let (mut now, mut changes, mut parser) =
            (TrustRecord::default(), Vec::new(), PolicyParser::default());
        now.root = project.root.to_str().map(str::to_owned);
        let mut names = Vec::from([POLICY, LOCAL_POLICY, CONFIG].map(str::to_owned));
        let workflows = workflow::files(project, &mut parser.warnings)?;
        let removed = before.files.keys().filter(|name| !names.contains(name)).cloned();
        let workflows: BTreeSet<_> = workflows.into_iter().chain(removed).collect();
        names.extend(workflows);
        for name in names.iter().map(String::as_str) {
            let file = project_folder(project).join(name);
            let text = files::read(&file)?;
            let mut new_features = Vec::new();
            if let Some(text) = &text {
                match name {
                    CONFIG => Config::default().apply(&file, text, Source::Trusted)?,
                    POLICY | LOCAL_POLICY => {
                        drop(parser.file(name, &file, text, name == POLICY)?)
                    }
                    _ => {
                        let workflow = Workflow::parse(&file, text)?;
                        new_features.extend(workflow.added_features());
                        now.features.extend(new_features.iter().map(|it| it.to_string()));
                        new_features.retain(|it| !before.features.contains(*it));
                        parser.warnings.extend(workflow.warnings());
                    }
                }
                now.files.insert(name.to_owned(), text.clone());
            }
            let before = before.files.remove(name);
            if before != text || !new_features.is_empty() {
                changes.push(FileChange { file, before, now: text, new_features });
            }
        }
        Ok(Self { changes, warnings: parser.warnings, now, record: record_path(home, project) })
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
