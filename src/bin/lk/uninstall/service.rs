//! Removing the service that runs the daemon, where the person has set one up.

use std::process::{Command, Stdio};
use std::time::Duration;

use baton_config::Home;
use baton_core::failure::Failure;
use baton_core::launch::Environment;
use baton_platform::installed_service::InstalledService;
use baton_process::Limit;
use baton_runs::uninstall::{Action, Fate, Item, Kind, remove_path, written_by_people};

const MANAGER_TIMEOUT: Duration = Duration::from_secs(60);

pub fn remove(home: &Home, env: &Environment, action: Action, purge: bool) -> Vec<Item> {
    let service = InstalledService::locate(&home.user, home.config.parent().unwrap_or(&home.user));
    let definition = std::fs::read_to_string(&service.file).ok();
    let fate = definition.map(|definition| match baton_triggers::daemon::is_run_by(&definition) {
        true => action.apply(|| stop_and_delete(&service, env)),
        false => Fate::Kept("it does not run Baton's daemon".into()),
    });
    let is_anothers = matches!(fate, Some(Fate::Kept(_)));
    let overrides = service.overrides.as_ref().filter(|_| !is_anothers);
    let overrides = overrides.and_then(|folder| written_by_people(folder, action, purge));
    let file = fate.map(|fate| Item::new(Kind::Service, &service.file, fate));
    file.into_iter().chain(overrides).collect()
}

fn stop_and_delete(service: &InstalledService, env: &Environment) -> Result<(), Failure> {
    tell_manager(service.stop, env);
    service.link.iter().chain([&service.file]).try_for_each(|path| remove_path(path))?;
    tell_manager(service.reload, env);
    Ok(())
}

/// A manager that is missing or refuses does no harm: the files go, and the daemon is stopped next.
fn tell_manager(words: &[&str], env: &Environment) {
    let Some(program) = words.first().and_then(|name| baton_engine::find_on_path(name, env)) else {
        return;
    };
    let mut command = Command::new(program);
    command.args(&words[1..]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    _ = baton_process::run(command, &Limit::timeout(MANAGER_TIMEOUT), |_| ());
}
