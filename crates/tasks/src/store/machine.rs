//! A random id for this machine's state. Host names and `/etc/machine-id` repeat across CI runners.

use std::io::{self, ErrorKind, Write};

use baton_config::Home;
use baton_core::failure::{Context, Failure};
use uuid::Uuid;

const FILE: &str = "machine";

pub fn id(home: &Home) -> Result<Option<String>, Failure> {
    let path = home.state.join(FILE);
    match std::fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).context(format_args!("could not read {}", path.display())),
    }
}

pub fn ensure(home: &Home) -> Result<String, Failure> {
    if let Some(id) = id(home)? {
        return Ok(id);
    }
    home.create_state()?;
    let path = home.state.join(FILE);
    let create = || -> io::Result<String> {
        let mut file = tempfile::NamedTempFile::new_in(&home.state)?;
        write!(file, "{}", Uuid::new_v4().simple())?;
        file.as_file().sync_all()?;
        match file.persist_noclobber(&path) {
            Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => Err(lost.error),
            _ => std::fs::read_to_string(&path),
        }
    };
    create().context(format_args!("could not create {}", path.display()))
}
