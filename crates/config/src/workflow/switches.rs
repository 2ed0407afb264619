//! Which triggers the person has switched off. Each switch that is off is an empty file, so that
//! two commands at once lose nothing.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use baton_core::record::Digest;

use crate::{Error, Home};

pub struct Switch(PathBuf);

impl Switch {
    /// For the triggers of every project.
    pub fn all(home: &Home) -> Self {
        Self(home.state.join("disabled/all"))
    }

    pub fn of(home: &Home, project: &Path, workflow: &str) -> Self {
        let key =
            [project.as_os_str().as_encoded_bytes(), workflow.to_lowercase().as_bytes()].join(&0);
        Self(Self::all(home).0.with_file_name(Digest::of(key).to_string()))
    }

    pub fn is_on(&self) -> bool {
        self.0.try_exists().is_ok_and(|exists| !exists)
    }

    pub fn set(&self, on: bool) -> Result<(), Error> {
        let folder = self.0.parent().unwrap_or(&self.0);
        let change = || -> io::Result<()> {
            fs::create_dir_all(folder)?;
            match if on { fs::remove_file(&self.0) } else { File::create(&self.0).map(drop) } {
                Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
                _ => File::open(folder)?.sync_all(),
            }
        };
        change().map_err(|source| Error::Write { file: self.0.clone(), source })
    }
}
