//! `memprove ledger`

use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;
use std::process::ExitCode;

use baton::output;
use baton_core::failure::{Context, Failure};
use baton_tasks::{Data, Operation, read_export};

use crate::common::Common;

/// The exit code for a record that does not hold.
const TAMPERED: u8 = 5;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check every Task's hash chain; exits 5 if a record fails verification
    Verify(Common),
    /// Print this project's Tasks as JSON lines, with their chains intact
    Export(Common),
    /// Add an export's Tasks to this project. Importing it again changes nothing
    Import {
        /// The export, or - for standard input
        file: PathBuf,
        #[command(flatten)]
        common: Common,
    },
}

pub fn run(command: Command) -> Result<ExitCode, Failure> {
    match command {
        Command::Verify(common) => {
            let response = common.ask(Operation::Verify)?;
            let printed = common.print(&response)?;
            let tampered = matches!(&response.data, Data::Verified(audits) if audits.iter().any(|audit| audit.problem.is_some()));
            Ok(if tampered { TAMPERED.into() } else { printed })
        }
        Command::Export(common) => {
            if let Data::Exported { export, tampered } = common.ask(Operation::Export)?.data {
                for task in tampered {
                    output::warn(&format!(
                        "Task {task} is tampered, so this export cannot be imported; `--task N` exports one Task"
                    ));
                }
                output::json_text(&export);
            }
            Ok(ExitCode::SUCCESS)
        }
        Command::Import { file, common } => {
            let export = match file.as_os_str() == "-" {
                true => read_export(std::io::stdin().lock())?,
                false => read_export(BufReader::new(
                    File::open(&file).context(format_args!("could not read {}", file.display()))?,
                ))?,
            };
            common.run(Operation::Import { export })
        }
    }
}
