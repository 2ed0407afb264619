//! `.loopkeep/workflows/NAME.md`: a prompt, how to run it, and what starts it.

mod parse;
mod prompt;
mod schedule;
mod trigger;

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use baton_core::failure::Failure;
use baton_core::project::Project;
use baton_core::run::Mode;
use baton_core::text;

use crate::files::{self, FOLDER, project_folder};
use crate::trust::Trusted;
use crate::{Error, Home, yaml};

pub use crate::trust::folder as trust_folder;
pub use prompt::Prompt;
pub use schedule::Schedule;
pub use trigger::{Patterns, Trigger};

pub(crate) const WORKFLOWS: &str = "workflows";
pub(crate) const MAX_ENTRIES: usize = 1000;

#[derive(Clone, Debug)]
pub struct Workflow {
    pub name: String,
    pub description: Option<String>,
    pub prompt: Prompt,
    /// Those that the daemon fires. Every workflow can be run by hand.
    pub triggers: Vec<Trigger>,
    pub model: Option<String>,
    pub mode: Mode,
    /// `KEY=VALUE` settings, over the config's.
    pub budget: Vec<String>,
    pub daily_runs: Option<u64>,
    pub concurrency: Concurrency,
    pub tags: Vec<String>,
    pub until: Option<String>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Concurrency {
    /// `None` is no limit.
    pub max: Option<u64>,
    pub on_limit: OnLimit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnLimit {
    Queue,
    Skip,
    Replace,
}

/// A workflow's file as it is now.
#[derive(Debug)]
pub struct Written {
    pub name: String,
    pub file: PathBuf,
    /// Whether the person has trusted this very text.
    pub trusted: bool,
    pub workflow: Result<Workflow, Error>,
}

/// A project's workflows by name. One that can't be used does not hide the others.
pub fn list(
    home: &Home,
    project: &Project,
    warnings: &mut Vec<String>,
) -> Result<Vec<Written>, Error> {
    let trusted = Trusted::read(home, project);
    let read = |key: String| {
        let file = project_folder(project).join(&key);
        let text = files::read(&file).transpose()?;
        Some(Written {
            name: name_of(&file),
            trusted: text.as_ref().is_ok_and(|text| trusted.holds(&key, text)),
            workflow: text.and_then(|text| Workflow::parse(&file, &text)),
            file,
        })
    };
    Ok(files(project, warnings)?.into_iter().filter_map(read).collect())
}

/// Letter case makes no difference to the name, and nor does `.md`.
pub fn find(home: &Home, project: &Project, name: &str) -> Result<Written, Failure> {
    let mut all = list(home, project, &mut Vec::new())?;
    let wanted = name.strip_suffix(".md").unwrap_or(name);
    if let Some(index) = all.iter().position(|written| written.name.eq_ignore_ascii_case(wanted)) {
        return Ok(all.swap_remove(index));
    }
    let hint = match yaml::nearest(wanted, all.iter().map(|written| written.name.as_str())) {
        Some(near) => format!("did you mean {near}? `lk workflows` lists them"),
        None => "`lk workflows` lists them, and `lk run -p PROMPT` needs none".to_owned(),
    };
    Err(Failure::new(format!("this project has no workflow `{}`", text::gist(name, 60))).hint(hint))
}

/// Each trusted checkout's workflows as they were trusted, whatever their files hold now.
pub fn trusted(home: &Home) -> BTreeMap<PathBuf, Vec<Workflow>> {
    let project = |Trusted { root, files }| {
        let root = PathBuf::from(root?);
        let workflows: Vec<_> = files
            .iter()
            .filter(|(key, _)| Path::new(key).starts_with(WORKFLOWS))
            .filter_map(|(key, text)| Workflow::parse(&root.join(FOLDER).join(key), text).ok())
            .collect();
        (!workflows.is_empty()).then_some((root, workflows))
    };
    Trusted::all(home).filter_map(project).collect()
}

/// The workflows' paths within `.loopkeep`, in order.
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

fn name_of(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
