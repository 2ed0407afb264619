//! `lk diff`

use std::io::{self, BufRead, BufWriter, IsTerminal, Read, Write};
use std::process::ExitCode;

use baton::output;
use baton_core::failure::{Context, Failure};
use baton_runs::landing::list_paths;
use baton_workspace::DiffForm;
use serde_json::json;

use crate::console::Target;
use crate::render;

/// How much of the diff is held in memory at a time, in bytes.
const PIECE: u64 = 1 << 16;

/// Print all that landing a run would bring, committed or not
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: Target,
    /// Only name the files, with how much changed in each
    #[arg(long)]
    stat: bool,
    /// Leave out what the run started from, such as the work that you handed over
    #[arg(long)]
    since_start: bool,
    /// Print an object with `run`, `base`, `kept_out` and `diff`
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (runs, id) = args.run.open()?;
    let run = runs.read(id)?;
    let diff = if args.since_start { runs.diff_since(&run, None) } else { runs.diff(&run) }?;
    let kept_out = run.spec.worktree.as_ref().map_or(&[][..], |worktree| &worktree.kept_out);
    let is_shown = !args.json && io::stdout().is_terminal();
    let form = match (args.stat, is_shown) {
        (true, _) => DiffForm::Stat,
        (false, true) => DiffForm::Readable,
        (false, false) => DiffForm::Complete,
    };
    if args.json {
        let fields = format!(
            "{{\n  \"run\": {},\n  \"base\": {},\n  \"kept_out\": {},\n  \"diff\": \"",
            json!(id),
            json!(diff.from),
            json!(kept_out)
        );
        let mut stdout = BufWriter::new(io::stdout().lock());
        let mut is_lossy = false;
        written(diff.read(form, |patch| {
            let fields = stdout.write_all(fields.as_bytes());
            Ok(fields
                .and_then(|()| write_escaped(patch, &mut stdout))
                .map(|lossy| is_lossy = lossy))
        })?)?;
        // Only now, so that the output of a git that failed is no JSON.
        written(stdout.write_all(b"\"\n}\n").and_then(|()| stdout.flush()))?;
        if is_lossy {
            output::progress(format_args!(
                "Some text in this diff is not UTF-8, so JSON has it changed. `lk diff {id}` is exact."
            ));
        }
        return Ok(ExitCode::SUCCESS);
    }

    let is_empty = if is_shown {
        let patch = diff.bytes(form)?;
        if !patch.is_empty() {
            output::line(render::patch(&String::from_utf8_lossy(&patch)));
        }
        patch.is_empty()
    } else {
        // Byte for byte, for `git apply`.
        let copied = diff.read(form, |patch| Ok(io::copy(patch, &mut io::stdout().lock())))?;
        let is_empty = matches!(copied, Ok(0));
        written(copied.map(drop))?;
        is_empty
    };
    if is_empty {
        output::progress(format_args!("{id} has changed nothing."));
    } else if run.work.base.as_ref() != Some(&diff.from) {
        output::progress(format_args!(
            "This includes the work that {id} started from; `--since-start` leaves that out."
        ));
    }
    if !kept_out.is_empty() {
        output::progress(format_args!("Kept out as credentials: {}", list_paths(kept_out)));
    }
    Ok(ExitCode::SUCCESS)
}

/// A reader that has gone, as with `| head`, is no failure.
fn written(result: io::Result<()>) -> Result<(), Failure> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("could not write the diff"),
    }
}

/// Copies text as the inside of a JSON string. Returns whether some was not UTF-8, and so became U+FFFD.
fn write_escaped(text: &mut dyn BufRead, to: &mut impl Write) -> io::Result<bool> {
    let (mut piece, mut is_lossy) = (Vec::new(), false);
    while text.take(PIECE).read_to_end(&mut piece)? > 0 {
        // A piece ends with a whole character, whose later bytes are at most three.
        for _ in 0..3 {
            if text.fill_buf()?.first().is_some_and(|byte| byte & 0xc0 == 0x80) {
                text.take(1).read_to_end(&mut piece)?;
            }
        }
        is_lossy |= str::from_utf8(&piece).is_err();
        let quoted = serde_json::to_string(&String::from_utf8_lossy(&piece))?;
        to.write_all(quoted[1..quoted.len() - 1].replace('\u{7f}', "\\u007f").as_bytes())?;
        piece.clear();
    }
    Ok(is_lossy)
}
