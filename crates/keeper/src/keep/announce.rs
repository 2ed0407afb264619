//! Letting the person know of a new inbox item.

use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use baton_config::Announce;
use baton_core::failure::{Context, Failure};
use baton_core::run::{Event, ItemId, Run};
use baton_ledger::InboxRow;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::journal::Journal;
use super::log::log;
use super::settings::Settings;

/// `run` has `events` folded in. An announcement that fails costs the run nothing.
pub fn new_items(events: &[Event], run: &Run, journal: &Journal, settings: &Settings) {
    let positions = (0..=run.position).rev().zip(events.iter().rev());
    let local_time = || Timestamp::now().to_zoned_datetime(TimeZone::system()).time();
    let is_announced = |event: &Event| match event {
        Event::ItemOpened(item) => item.blocks() || !settings.gate.is_quiet_at(local_time()),
        _ => false,
    };
    for (position, _) in positions.filter(|(_, event)| is_announced(event)) {
        let row =
            journal.ledger.inbox_item_of(run.spec.id, ItemId(position)).map_err(Failure::from);
        if let Err(failure) = row.and_then(|row| {
            row.map_or(Ok(()), |row| announce(&row.masked(&run.secrets(&settings.env)), settings))
        }) {
            log(failure);
        }
    }
}

fn announce(row: &InboxRow, settings: &Settings) -> Result<(), Failure> {
    let failed = format!("could not announce item {}", row.seq);
    let mut command = match &settings.config.announce {
        Announce::Off => return Ok(()),
        Announce::Command(line) => {
            let mut command = Command::new("sh");
            command.args(["-c", line]);
            command
        }
        Announce::Desktop => {
            let title = format!("{}: {} (lk inbox {})", row.run, row.kind, row.seq);
            let Some(command) =
                baton_platform::desktop::notice(&title, &row.summary, &settings.env)
            else {
                return Ok(());
            };
            command
        }
    };
    let mut input = tempfile::tempfile().context(&failed)?;
    let item = serde_json::to_string(row).context(&failed)?;
    writeln!(input, "{item}").and_then(|()| input.rewind()).context(&failed)?;
    // Not in the workdir: a relative path there would name a file that the agent can write.
    command
        .current_dir(&settings.context.home.user)
        .env_clear()
        .envs(&settings.env.0)
        .env_remove("PWD");
    baton_platform::spawn_detached(command.stdin(input).stdout(Stdio::null())).context(&failed)
}
