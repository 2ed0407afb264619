//! `lk __self-test`: plays the self-test, and prints what came of it.

use std::process::ExitCode;

use baton_config::Home;
use baton_core::failure::Failure;
use baton_core::run::Mode;

#[derive(clap::Args)]
pub struct Args {
    engine: String,
    #[arg(long)]
    attended: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let engine = baton_engine::named(&args.engine);
    let engine =
        engine.ok_or_else(|| Failure::new(format!("no engine is named {}", args.engine)))?;
    let mode = if args.attended { Mode::Attended } else { Mode::Headless };
    let env = baton::here::environment();
    baton::output::json(&baton_runs::self_test::play(engine, mode, &Home::locate()?, &env))?;
    Ok(ExitCode::SUCCESS)
}
