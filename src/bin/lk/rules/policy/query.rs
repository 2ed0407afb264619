//! The call that `lk policy` is asked about, from its arguments.

use std::path::{Path, PathBuf};

use baton::output;
use baton_config::workflow::{self, WorkflowFile};
use baton_config::{Gate, GateContext, Home, tool_catalogs};
use baton_core::call::{Action, ToolCall};
use baton_core::failure::Failure;
use baton_core::run::SafeOutputKind;
use baton_policy::{ToolPattern, Verdict, outside_limits, tool_name};
use baton_workspace::Workspace;

/// Stands for the worktree of a run that has not started, as deep as a real one.
const NEXT_WORKTREE: &str = "PROJECT/RUN";

#[derive(clap::Args)]
pub struct Query {
    /// The tool: bash, read, edit, write, web-fetch, mcp:SERVER/TOOL, add-comment, …
    tool: String,
    /// The files that the call is about, or its URL; the strictest answer counts
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The shell line, for bash
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    command: Option<String>,
    /// Judge as in a run of this workflow
    #[arg(long, value_name = "W")]
    workflow: Option<String>,
    /// Judge as in a run with this tag
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Judge as in a run with these tags
    #[arg(long = "tags", value_name = "A,B", value_delimiter = ',')]
    tag_list: Vec<String>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Query {
    pub fn judge(
        &self,
        home: &Home,
        workspace: &Workspace,
        cwd: PathBuf,
    ) -> Result<Verdict, Failure> {
        let project = workspace.project();
        let file = self.workflow.as_ref().and_then(|name| workflow::find(home, project, name).ok());
        let (gate, cwd) = self.gate(home, workspace, &cwd, file.as_ref())?;
        gate.warnings().iter().for_each(|warning| output::warn(warning));
        let catalogs = tool_catalogs();
        if !ToolPattern::new(&self.tool).is_ok_and(|tool| tool.can_match(&catalogs)) {
            output::warn(&format!("no known tool is called `{}`", self.tool));
        }
        let tool = tool_name(&self.tool, &catalogs);
        // The limits are on the agent, and a safe output is Baton's own doing.
        let limited = file.and_then(|file| file.workflow.ok());
        let limited = limited.filter(|_| !SafeOutputKind::NAMES.contains(&&*tool.0));
        let verdicts = self.actions(&tool.0)?.into_iter().map(|action| {
            let call = ToolCall { tool: tool.clone(), cwd: cwd.clone(), action };
            let denial = limited.as_ref().and_then(|workflow| {
                let engine = baton_engine::get(workflow.engine.id.unwrap_or_default());
                outside_limits(&call, &workflow.tools, &engine.tools())
            });
            denial.unwrap_or_else(|| gate.explain(&call, &[]))
        });
        verdicts.reduce(Verdict::and).ok_or_else(|| Failure::new("there is no call to judge"))
    }

    /// Returns the gate of a run, and the folder of that run which `cwd` stands for. The run is the
    /// one whose worktree this is, or else one that starts here.
    fn gate(
        &self,
        home: &Home,
        here: &Workspace,
        cwd: &Path,
        file: Option<&WorkflowFile>,
    ) -> Result<(Gate, PathBuf), Failure> {
        let project = here.project();
        let mut env = baton::here::environment();
        baton_keeper::drop_callers_own(&mut env);
        let own_tags =
            file.and_then(|file| file.workflow.as_ref().ok()).map(|workflow| workflow.tags.clone());
        let listed = self.tag_list.iter().map(|tag| tag.trim().to_owned()).collect();
        let tags = [self.tags.clone(), listed, own_tags.unwrap_or_default()].concat();
        let workflow = file.map(|file| file.name.clone()).or(self.workflow.clone());

        let is_runs = home.worktrees.canonicalize().is_ok_and(|all| here.top().starts_with(all));
        let needs_worktree = project.is_git() && !is_runs;
        let workdir =
            if needs_worktree { home.worktrees.join(NEXT_WORKTREE) } else { here.top().to_owned() };
        let cwd = cwd.canonicalize().unwrap_or_else(|_| cwd.to_owned());
        // The gate resolves a relative folder from the workdir.
        let inner = cwd.strip_prefix(here.top()).unwrap_or(&cwd).to_owned();
        let gate = Gate::load(home, project, GateContext { workdir, workflow, tags, env: &env })?;
        if needs_worktree {
            return Ok((gate.with_files_of(here.top()), inner));
        }
        let head = if project.is_git() { here.head_and_branch()? } else { None };
        // Inside a run the ledger is out of reach, and the branch is most likely the run's own.
        let is_runs = |name: &String| {
            let known = crate::console::open_as_is().and_then(|runs| runs.run_branches(project));
            known.map_or(true, |known| known.contains(name))
        };
        let branch = head.and_then(|head| head.branch).filter(is_runs);
        Ok((gate.on_branch(branch), inner))
    }

    fn actions(&self, tool: &str) -> Result<Vec<Action>, Failure> {
        let catalogs = tool_catalogs();
        let is_shell = catalogs.iter().any(|tools| tools.shell.contains(&tool));
        match &self.command {
            Some(command) if is_shell => {
                let paths = self.paths.iter().map(|path| {
                    format!(" {}", baton_core::text::shell_word(&path.to_string_lossy()))
                });
                return Ok(vec![Action::Shell {
                    command: format!("{command}{}", paths.collect::<String>()),
                }]);
            }
            None if is_shell => {
                return Err(Failure::new(format!("{tool} needs a command to judge"))
                    .hint("add one, like --command 'git push'"));
            }
            Some(_) => {
                return Err(Failure::new(format!("{tool} takes no command"))
                    .hint("leave out --command, or ask about bash"));
            }
            None => {}
        }
        let here = [PathBuf::from(".")];
        let paths = if self.paths.is_empty() { &here } else { &self.paths[..] };
        let action = |path: PathBuf| match tool {
            _ if catalogs.iter().any(|tools| tools.reading.contains(&tool)) => {
                Action::Read { path }
            }
            _ if catalogs.iter().any(|tools| tools.writing.contains(&tool)) => {
                Action::Modify { path, input: String::new() }
            }
            _ => {
                Action::Other { subject: String::new(), input: path.to_string_lossy().into_owned() }
            }
        };
        Ok(paths.iter().cloned().map(action).collect())
    }
}
