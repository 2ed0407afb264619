//! Where the app listens and what lets a browser in. It is kept in the state folder, which agents
//! can't see, so that an open tab outlives the daemon.

use std::fs::{self, File};
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use baton_config::Home;
use baton_core::failure::{Context, Failure};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// Not `Debug`, so that no log can have it.
#[derive(Serialize, Deserialize)]
pub struct Access {
    pub(crate) port: u16,
    pub(crate) token: String,
    /// The first part of every page's path. A browser sends a cookie to all ports of a host, such
    /// as that of a server which an agent started, but only under the cookie's own path.
    folder: String,
}

impl Access {
    /// Listens on the last port if that is free. Otherwise whoever has it may have been sent the
    /// cookie, so the port, token and path are all replaced.
    pub(crate) fn listen(home: &Home) -> Result<(TcpListener, Self), Failure> {
        home.create_state()?;
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let kept = Self::read(home).ok().and_then(|kept| Some((bind(kept.port).ok()?, kept)));
        if let Some(kept) = kept {
            return Ok(kept);
        }
        let failed = "could not listen on 127.0.0.1";
        let listener = bind(0).context(failed)?;
        let port = listener.local_addr().context(failed)?.port();
        let random = || Uuid::new_v4().simple().to_string();
        let access = Self { port, token: random() + &random(), folder: random()[..12].into() };
        write_private(&file(home), &serde_json::to_string(&access).context(failed)?)?;
        Ok((listener, access))
    }

    /// Reads the port and token of the daemon that served the app last.
    pub fn read(home: &Home) -> Result<Self, Failure> {
        let failed = format!("could not read {}", file(home).display());
        let access = fs::read(file(home)).and_then(|json| Ok(serde_json::from_slice(&json)?));
        access
            .context(failed)
            .map_err(|failure| failure.hint("run `lk daemon stop`, then `lk app`"))
    }

    pub(crate) fn base(&self) -> String {
        format!("/{}/", self.folder)
    }

    /// The address that signs a browser in.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    /// A private page that leads to [`Self::url`]. Any process can read a browser's arguments.
    pub fn write_redirect_page(&self, home: &Home) -> Result<PathBuf, Failure> {
        let (path, url) = (home.state.join("app.html"), self.url());
        let page = format!(
            "<!doctype html><title>Baton</title>\
             <meta http-equiv=\"refresh\" content=\"0;url={url}\"><a href=\"{url}\">Open Baton</a>\n"
        );
        write_private(&path, &page).map(|()| path)
    }
}

fn file(home: &Home) -> PathBuf {
    home.state.join("app.json")
}

fn write_private(path: &Path, content: &str) -> Result<(), Failure> {
    let file = File::options().write(true).create(true).truncate(true).mode(0o600).open(path);
    file.and_then(|mut file| file.write_all(content.as_bytes()))
        .context(format_args!("could not write {}", path.display()))
}
