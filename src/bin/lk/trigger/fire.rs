//! `lk trigger fire`

use std::io::{IsTerminal, Read, stdin};
use std::process::ExitCode;

use baton::output;
use baton_core::failure::{Context, Failure};
use baton_ledger::firings::Outcome;
use serde_json::Value;

use crate::console;

/// The most bytes of data. It has to fit into a prompt.
const DATA_LIMIT: usize = 50_000;

/// Fire a workflow, with JSON on standard input as `{{ trigger.data }}`
///
/// The firing is recorded and limited like any other, and the file has to be trusted. Prints the
/// run's id if it has one yet. Exits 1 if the firing is skipped or fails, and 0 if it starts or waits.
#[derive(clap::Args)]
pub struct Args {
    /// A file of .loopkeep/workflows/, by name
    workflow: String,
    /// Print the firing, as `lk workflows NAME --json` lists it
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let runs = console::open()?;
    let here = runs.here()?;
    let data = if stdin().is_terminal() { Value::Null } else { read(stdin())? };
    let firing =
        runs.masked_firing(console::triggers()?.fire(here.project(), &args.workflow, data)?)?;
    if args.json {
        output::json(&firing)?;
    } else if let Some(run) = firing.fired.outcome.run() {
        output::line(run);
    }
    let number = firing.number;
    match &firing.fired.outcome {
        Outcome::Skipped { reason } => {
            return Err(Failure::new(format!("firing {number} is skipped: {reason}")));
        }
        Outcome::Failed { reason } => {
            return Err(Failure::new(format!("firing {number} has failed: {reason}")));
        }
        Outcome::Started { run } => {
            output::progress(format_args!("Firing {number} has started {run}."))
        }
        Outcome::Held { run } => {
            output::progress(format_args!("{run} waits for approval in `lk inbox`."))
        }
        Outcome::Starting => output::progress(format_args!("Firing {number} is still starting.")),
        Outcome::Queued => {
            output::progress(format_args!("Firing {number} is queued."));
            console::warn_without_daemon("nothing that is queued starts")?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// No input is `null`.
fn read(input: impl Read) -> Result<Value, Failure> {
    let mut bytes = Vec::new();
    input
        .take(DATA_LIMIT as u64 + 1)
        .read_to_end(&mut bytes)
        .context("could not read standard input")?;
    if bytes.len() > DATA_LIMIT {
        return Err(Failure::new(format!("the data on standard input is over {DATA_LIMIT} bytes"))
            .hint("put it in a file, and pass that file's path"));
    }
    let text = String::from_utf8(bytes).context("standard input is not UTF-8 text")?;
    match text.trim_start_matches('\u{feff}').trim() {
        "" => Ok(Value::Null),
        json => serde_json::from_str(json).map_err(|error| {
            Failure::caused("standard input is not one JSON value", &error)
                .hint("pipe in something like {\"ticket\": 12}, or nothing")
        }),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn data_is_one_json_value_or_nothing() {
        assert_eq!(read("\u{feff}{\r\n\"a\": 1}\r\n\r\n".as_bytes()).unwrap(), json!({ "a": 1 }));
        assert_eq!(read(&b" \n"[..]).unwrap(), Value::Null);
        for (input, cause) in
            [(&b"{} {}"[..], "not one JSON"), (b"text", "not one JSON"), (b"\xff", "not UTF-8")]
        {
            assert!(read(input).unwrap_err().message.contains(cause), "{cause}");
        }
        assert!(read(std::io::repeat(b' ')).unwrap_err().message.contains("over 50000"));
    }
}
