//! Removing the programs in the way that they were installed.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use baton_core::failure::{Context, Failure};
use baton_core::launch::Environment;
use baton_core::text::shell_word;
use baton_keeper::agent::SOCKET_VARIABLE;
use baton_process::Limit;
use baton_runs::uninstall::{Action, Fate, Item, Kind, remove_path};

/// `scripts/package` lists an archive's files here, one on each line.
const FILE_LIST: &str = "share/doc/baton/files";
const LK: &str = "bin/lk";
const MEMPROVE: &str = "bin/memprove";
const CARGO_TIMEOUT: Duration = Duration::from_secs(60);

pub fn remove(lk: &Path, env: &Environment, action: Action) -> Vec<Item> {
    // Some systems give the path of the link that the program was started by.
    let lk = lk.canonicalize().unwrap_or_else(|_| lk.to_owned());
    let Some(prefix) = lk.ancestors().nth(2).filter(|_| lk.ends_with(LK)) else {
        return vec![unknown_installer(&lk)];
    };
    let anothers = Some(prefix.join(MEMPROVE)).filter(|it| is_anothers(it));
    let programs: &[&str] = if anothers.is_some() { &[LK] } else { &[MEMPROVE, LK] };
    let fate = if prefix.ends_with("usr")
        && prefix.with_file_name("var/lib/dpkg/info/baton.list").exists()
    {
        Fate::Kept("a package has them; `sudo apt remove baton` removes it".into())
    } else if let Ok(list) = fs::read_to_string(prefix.join(FILE_LIST)) {
        remove_listed(prefix, &list, programs, action)
    } else if is_cargos(prefix) {
        action.apply(|| cargo_uninstall(prefix, programs, env))
    } else {
        return vec![unknown_installer(&lk)];
    };
    let kept =
        anothers.map(|it| Item::new(Kind::Other, it, Fate::Kept("it is not Baton's".into())));
    kept.into_iter().chain([Item::new(Kind::Programs, prefix, fate)]).collect()
}

/// Both programs of every release have this variable's name in them. `scripts/install.sh` goes by it too.
fn is_anothers(program: &Path) -> bool {
    fs::read(program).is_ok_and(|bytes| !String::from_utf8_lossy(&bytes).contains(SOCKET_VARIABLE))
}

fn unknown_installer(lk: &Path) -> Item {
    let reason = format!(
        "it is not known what put them there; `rm {} {}` removes them",
        quoted(lk),
        quoted(&lk.with_file_name("memprove"))
    );
    Item::new(Kind::Programs, lk.parent().unwrap_or(lk), Fate::Kept(reason))
}

fn remove_listed(prefix: &Path, list: &str, programs: &[&str], action: Action) -> Fate {
    if rustix::fs::access(prefix.join("bin"), rustix::fs::Access::WRITE_OK).is_err() {
        let command = format!("cd {} && sudo xargs rm -f <{FILE_LIST}", quoted(prefix));
        return Fate::Kept(format!("you may not write there; `{command}` removes them"));
    }
    let is_shared = |file: &&Path| {
        file.starts_with("share") && file.components().all(|it| matches!(it, Component::Normal(_)))
    };
    let shared =
        list.lines().map(Path::new).filter(is_shared).filter(|it| *it != Path::new(FILE_LIST));
    // A second try needs the last two.
    let others = programs.iter().copied().filter(|program| *program != LK);
    let files = shared.chain(others.chain([FILE_LIST, LK]).map(Path::new));
    let files: Vec<PathBuf> =
        files.map(|file| prefix.join(file)).filter(|it| !it.is_dir()).collect();
    action.apply(|| {
        files.iter().try_for_each(|file| remove_path(file))?;
        // Each stays if anything else is in it.
        let folders = files.iter().flat_map(|file| file.ancestors().skip(1));
        folders
            .filter(|it| it.starts_with(prefix.join("share/doc/baton")))
            .for_each(|it| _ = fs::remove_dir(it));
        Ok(())
    })
}

/// `cargo binstall` keeps the same record as `cargo install`.
fn is_cargos(prefix: &Path) -> bool {
    let record = fs::read_to_string(prefix.join(".crates.toml")).unwrap_or_default();
    record.lines().any(|line| line.starts_with("\"baton "))
}

/// Through cargo where there is one, so that its record stays true.
fn cargo_uninstall(prefix: &Path, programs: &[&str], env: &Environment) -> Result<(), Failure> {
    if let Some(cargo) = baton_engine::find_on_path("cargo", env) {
        let mut command = Command::new(cargo);
        command.args(["uninstall", "baton", "--root"]).arg(prefix).current_dir("/");
        if programs == [LK] {
            command.args(["--bin", "lk"]);
        }
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        baton_process::run(command, &Limit::timeout(CARGO_TIMEOUT), |_| ())
            .context("could not run cargo")?;
    }
    programs.iter().try_for_each(|program| remove_path(&prefix.join(program)))
}

fn quoted(path: &Path) -> String {
    shell_word(&path.to_string_lossy()).into_owned()
}
