//! The call that `lk policy` is asked about, from its arguments.

use std::path::PathBuf;

use baton::output;
use baton_config::{Gate, GateContext, Home, tool_catalogs};
use baton_core::call::{Action, ToolCall};
use baton_core::failure::Failure;
use baton_policy::{ToolPattern, Verdict, tool_name};
use baton_workspace::Workspace;

#[derive(clap::Args)]
pub struct Query {
    /// The tool: bash, read, edit, write, web-fetch, mcp:SERVER/TOOL, …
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
        let env = baton::here::environment();
        let run = GateContext {
            workdir: workspace.top().to_owned(),
            workflow: self.workflow.clone(),
            tags: self.tags.clone(),
            env: &env,
        };
        let gate = Gate::load(home, workspace.project(), run)?;
        gate.warnings().iter().for_each(|warning| output::warn(warning));
        let catalogs = tool_catalogs();
        if !ToolPattern::new(&self.tool).is_ok_and(|tool| tool.can_match(&catalogs)) {
            output::warn(&format!("no known tool is called `{}`", self.tool));
        }
        let tool = tool_name(&self.tool, &catalogs);
        let verdicts = self
            .actions(&tool.0)?
            .into_iter()
            .map(|action| gate.explain(&ToolCall { tool: tool.clone(), cwd: cwd.clone(), action }));
        verdicts.reduce(Verdict::and).ok_or_else(|| Failure::new("there is no call to judge"))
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
