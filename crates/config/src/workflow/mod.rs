//! `.loopkeep/workflows/NAME.md`: a prompt, how to run it, and what starts it.

mod condition;
mod definition;
mod execution;
mod expression;
mod fields;
mod file_watch;
mod git;
mod github;
mod github_filters;
mod limits;
mod outputs;
mod parse;
mod patterns;
mod problems;
mod prompt;
mod run_completed;
mod schedule;
mod switches;
mod tools;
mod trigger;

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use baton_core::failure::Failure;
use baton_core::project::Project;
use baton_core::text;

use crate::files::{self, FOLDER, project_folder};
use crate::trust::TrustRecord;
use crate::{Error, Home, yaml};
use definition::name_of;

pub use crate::trust::folder as trust_folder;
pub use condition::Condition;
pub use definition::{StartPoint, Workflow};
pub use execution::{Execution, OnNoHost};
pub use fields::TriggerFields;
pub use file_watch::FileWatch;
pub use git::{GitEvent, GitTrigger};
pub use github::GITHUB;
pub use github_filters::{AccountType, ForgeTrigger};
pub use limits::{Concurrency, OnLimit, WorkflowBudget};
pub use outputs::Outputs;
pub use patterns::Patterns;
pub use problems::Problems;
pub use prompt::{Prompt, quoted_json};
pub use run_completed::RunCompleted;
pub use schedule::Schedule;
pub use switches::Switch;
pub use trigger::{BlockedTrigger, Coalesce, Trigger, TriggerEntry};

pub(crate) const WORKFLOWS: &str = "workflows";
pub(crate) const MAX_ENTRIES: usize = 1000;

/// A workflow file as it is on disk, whether or not it is valid.
#[derive(Debug)]
pub struct WorkflowFile {
    pub name: String,
    pub file: PathBuf,
    /// Whether the user has trusted the file's current text.
    pub trusted: bool,
    pub workflow: Result<Workflow, Error>,
}

/// Lists a project's workflow files by name, including the invalid ones.
pub fn list(
    home: &Home,
    project: &Project,
    warnings: &mut Vec<String>,
) -> Result<Vec<WorkflowFile>, Error> {
    let record = TrustRecord::read(home, project);
    let read = |key: String| {
        let file = project_folder(project).join(&key);
        let text = files::read(&file).transpose()?;
        let trusted = text.as_ref().is_ok_and(|text| record.trusts(&key, text));
        let mut workflow = text.and_then(|text| Workflow::parse(&file, &text));
        if let Some(workflow) = workflow.as_mut().ok().filter(|_| trusted) {
            workflow.keep_features(&file, &record.features);
        }
        Some(WorkflowFile { name: name_of(&file), trusted, workflow, file })
    };
    Ok(files(project, warnings)?.into_iter().filter_map(read).collect())
}

/// Finds a workflow by name, ignoring case and a trailing `.md`.
pub fn find(home: &Home, project: &Project, name: &str) -> Result<WorkflowFile, Failure> {
    let mut all = list(home, project, &mut Vec::new())?;
    let wanted = name.strip_suffix(".md").unwrap_or(name);
    if let Some(index) = all.iter().position(|file| file.name.eq_ignore_ascii_case(wanted)) {
        return Ok(all.swap_remove(index));
    }
    let hint = match yaml::nearest(wanted, all.iter().map(|file| file.name.as_str())) {
        Some(near) => format!("did you mean {near}? `lk workflows` lists them"),
        None => "`lk workflows` lists them, and `lk run -p PROMPT` needs none".to_owned(),
    };
    Err(Failure::new(format!("this project has no workflow `{}`", text::gist(name, 60))).hint(hint))
}

/// Returns each checkout's workflows whose triggers are on, as they were when trusted, even if the
/// files have changed.
pub fn watched(home: &Home) -> BTreeMap<PathBuf, Vec<Workflow>> {
    let project = |record: TrustRecord| {
        let root = PathBuf::from(record.root.as_ref()?);
        let workflows: Vec<_> = trusted_in(&record, &root)
            .filter(|workflow| Switch::of(home, &root, &workflow.name).is_on())
            .collect();
        (!workflows.is_empty()).then_some((root, workflows))
    };
    TrustRecord::all(home).filter(|_| Switch::all(home).is_on()).filter_map(project).collect()
}

/// Returns a workflow as it was when trusted, even if its file has changed or gone.
pub fn as_trusted(home: &Home, project: &Project, name: &str) -> Option<Workflow> {
    trusted_in(&TrustRecord::read(home, project), &project.root).find(|it| it.name == name)
}

fn trusted_in(record: &TrustRecord, root: &Path) -> impl Iterator<Item = Workflow> {
    let files = record.files.iter().filter(|(key, _)| Path::new(key).starts_with(WORKFLOWS));
    files.filter_map(move |(key, text)| {
        let file = root.join(FOLDER).join(key);
        let mut workflow = Workflow::parse(&file, text).ok()?;
        workflow.keep_features(&file, &record.features);
        Some(workflow)
    })
}

/// Returns the workflows' paths within `.loopkeep`, in order.
pub(crate) fn files(project: &Project, warnings: &mut Vec<String>) -> Result<Vec<String>, Error> {
    let folder = project_folder(project).join(WORKFLOWS);
    let entries = match fs::read_dir(&folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        other => other.map_err(|source| Error::Read { file: folder.clone(), source })?,
    };
    let mut paths: Vec<_> = entries.flatten().take(MAX_ENTRIES + 1).map(|e| e.path()).collect();
    if paths.len() > MAX_ENTRIES {
        return Err(Error::TooMany { folder, limit: MAX_ENTRIES });
    }
    paths.sort();
    let mut found = BTreeMap::new();
    for path in paths {
        let (name, file) = (name_of(&path), path.file_name().unwrap_or_default().to_string_lossy());
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        // Editors keep their locks and backups beside the file.
        if name.starts_with('.') || name.eq_ignore_ascii_case("readme") {
            continue;
        }
        let problem = match extension.as_str() {
            "md" if found.contains_key(&name.to_lowercase()) => "another file has the same name",
            "md" => {
                found.insert(name.to_lowercase(), format!("{WORKFLOWS}/{file}"));
                continue;
            }
            "yaml" | "yml" | "markdown" | "txt" => "a workflow's file ends in .md",
            _ => continue,
        };
        warnings.push(format!("{} is not read: {problem}", path.display()));
    }
    Ok(found.into_values().collect())
}
