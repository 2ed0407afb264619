//! Panes in zellij.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use baton_core::failure::Failure;
use baton_core::launch::Environment;
use baton_core::text;

use super::client::Client;
use super::{Opened, Place, label};

pub fn socket_folder(env: &Environment) -> PathBuf {
    let runtime = || Some(Path::new(env.get("XDG_RUNTIME_DIR")?).join("zellij"));
    env.get("ZELLIJ_SOCKET_DIR").map(PathBuf::from).or_else(runtime).unwrap_or_else(|| {
        let user = rustix::process::getuid().as_raw();
        Path::new(env.get("TMPDIR").unwrap_or("/tmp")).join(format!("zellij-{user}"))
    })
}

/// A session's name is also its socket's, and an argument.
fn session(space: &str) -> String {
    let name = label(space, &['/']);
    if name.starts_with(['-', '.']) { format!("_{name}") } else { name }
}

pub fn directions(space: &str, _env: &Environment) -> String {
    format!("zellij attach {}", text::shell_word(&session(space)))
}

pub fn open(client: &Client<'_>, place: &Place<'_>, argv: &[OsString]) -> Result<Opened, Failure> {
    let session = session(place.space);
    let _ = client.run(["attach", "--create-background", &session]);
    let tab = label(place.tab, &[]);
    client.run(["--session", &session, "action", "go-to-tab-name", "--create", "--", &tab])?;
    let name = format!("--name={}", label(place.name, &[]));
    let run = ["--session", &session, "run", &name, "--close-on-exit", "--"].map(OsString::from);
    client.run(run.iter().chain(argv))?;
    let in_view = client.env.get("ZELLIJ_SESSION_NAME") == Some(&session);
    Ok(Opened { directions: (!in_view).then(|| directions(place.space, client.env)) })
}
