//! How runs' branches are named: `run.branch_template`, or a workflow's `branch_template`.

use baton_core::ids::RunId;
use baton_core::text;

use crate::Error;
use crate::yaml::Node;

const DEFAULT: &str = "loopkeep/{run_id}";
const TOKENS: [&str; 3] = ["{workflow_name}", "{run_id}", "{workspace_name}"];
/// The longest template, and the longest name that is put into one, in bytes. With them a branch's
/// file name stays within the limit of file systems.
const TEMPLATE_LIMIT: usize = 100;
const NAME_LIMIT: usize = 48;
/// What `{workflow_name}` is in a run that has no workflow.
const NO_WORKFLOW: &str = "manual";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BranchTemplate(String);

impl Default for BranchTemplate {
    fn default() -> Self {
        Self(DEFAULT.into())
    }
}

impl BranchTemplate {
    pub(crate) fn read(node: Node<'_>) -> Result<Self, Error> {
        let template = Self(node.trimmed()?);
        let Some(flaw) = template.flaw() else { return Ok(template) };
        let problem = format!("`{}` can't name a branch: {flaw}", text::gist(&template.0, 60));
        let fix =
            format!("write one like \"bot/{{run_id}}\"; the tokens are {}", TOKENS.join(", "));
        Err(node.invalid(problem, fix))
    }

    /// `workspace` is the name of the project's folder.
    pub fn expand(&self, workflow: Option<&str>, run: RunId, workspace: &str) -> String {
        let values = [part(workflow.unwrap_or(NO_WORKFLOW)), run.to_string(), part(workspace)];
        TOKENS.iter().zip(values).fold(self.0.clone(), |name, (token, it)| name.replace(token, &it))
    }

    /// The rules of `git check-ref-format`, and names that git would take for something else.
    fn flaw(&self) -> Option<String> {
        let name = self.expand(None, RunId(1), "project");
        let is_refused = |c: char| c.is_control() || c.is_whitespace() || "~^:?*[\\".contains(c);
        let is_bad_part = |it: &str| it.is_empty() || it.starts_with('.') || it.ends_with(".lock");
        Some(if self.0.len() > TEMPLATE_LIMIT {
            format!("it is over {TEMPLATE_LIMIT} bytes")
        } else if let Some(at) = name.find(['{', '}']) {
            let token = name[at..].split_inclusive('}').next().unwrap_or_default();
            format!("`{}` is no token", text::gist(token, 40))
        } else if let Some(character) = name.chars().find(|c| is_refused(*c)) {
            format!("git allows no {character:?} in one")
        } else if name.contains("..") || name.ends_with('.') {
            "git allows no `..` in one, and no dot at its end".into()
        } else if name.split('/').any(is_bad_part) {
            "a part between slashes is empty, starts with a dot or ends in `.lock`".into()
        } else if name.starts_with('-')
            || name.starts_with("refs/")
            || matches!(&*name, "HEAD" | "@")
        {
            "git would read it as an option or another ref".into()
        } else {
            return None;
        })
    }
}

/// Makes a name fit anywhere in a branch's: its words, with hyphens between them.
fn part(name: &str) -> String {
    let is_kept = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let name =
        name[..name.floor_char_boundary(NAME_LIMIT)].replace("..", " ").replace(".lock", " lock");
    let words = name.split(|c| !is_kept(c)).map(|word| word.trim_matches(['.', '-']));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "_".into() } else { words.join("-") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_made_fit_for_git_and_never_expanded_again() {
        let template = BranchTemplate("{workspace_name}/{workflow_name}-{run_id}".into());
        for (workflow, folder, name) in [
            (Some("deps.v2"), "shop", "shop/deps.v2-run_000007"),
            (None, ".My shop: {run_id}", "My-shop-run_id/manual-run_000007"),
            (Some("a..b"), "x.lock", "x-lock/a-b-run_000007"),
            (None, "~", "_/manual-run_000007"),
        ] {
            assert_eq!(template.expand(workflow, RunId(7), folder), name);
        }
    }

    #[test]
    fn a_bad_template_has_its_cause() {
        for (template, cause) in [
            ("bot/{run}", "`{run}` is no token"),
            ("bot/{run_id", "`{run_id` is no token"),
            ("my bot/{run_id}", "no ' '"),
            ("bot//{run_id}", "is empty"),
            ("{run_id}.lock", ".lock"),
            ("a..{run_id}", "`..`"),
            ("-f{run_id}", "an option"),
            ("refs/heads/main", "another ref"),
        ] {
            let flaw = BranchTemplate(template.into()).flaw().unwrap_or_default();
            assert!(flaw.contains(cause), "{template}: {flaw}");
        }
        assert_eq!(BranchTemplate::default().flaw(), None);
    }
}
