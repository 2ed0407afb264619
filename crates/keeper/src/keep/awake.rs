//! Keeping the machine from sleeping while a run is at work.

use std::io::{self, PipeReader, PipeWriter};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::thread;

use baton_platform::{desktop, spawn};
use baton_process::Limit;

use super::log::log;
use super::settings::Settings;

/// Holds a program that blocks sleep for as long as its `cat` runs. That reads a pipe from this
/// process, so no death of the keeper leaves the machine awake.
#[derive(Default)]
pub struct SleepInhibitor {
    held: Option<(PipeWriter, Limit)>,
}

impl SleepInhibitor {
    pub fn set(&mut self, is_wanted: bool, settings: &Arc<Settings>) {
        if !is_wanted {
            self.held.take().into_iter().for_each(|(_pipe, limit)| limit.cancel());
        } else if self.held.is_none()
            && let Ok((reader, writer)) = io::pipe()
        {
            let (settings, limit) = (settings.clone(), Limit::cancellable());
            self.held = Some((writer, limit.clone()));
            thread::spawn(move || inhibit(&settings, &reader, &limit).map_err(log));
        }
    }
}

/// Tries each way in turn, until one lasts to the end.
fn inhibit(settings: &Settings, pipe: &PipeReader, limit: &Limit) -> io::Result<()> {
    let why = format!("{} is at work", settings.context.spec.id);
    for (name, args) in desktop::sleep_blockers(&why) {
        let Some(program) = baton_engine::find_on_path(name, &settings.env) else { continue };
        let mut command = Command::new(program);
        command.args(&args).arg("cat").current_dir("/").env_clear().envs(&settings.env.0);
        command.stdin(pipe.try_clone()?).stdout(Stdio::null()).stderr(Stdio::null());
        spawn::start_clean(&mut command, Vec::new());
        spawn::die_with_parent(&mut command);
        let (finished, ()) = baton_process::run(command, limit, |_| ())?;
        if finished.status.success() || limit.check().is_err() {
            break;
        }
        log(format!("`{name} {}` could not keep the machine awake: {}", args[0], finished.status));
    }
    Ok(())
}
