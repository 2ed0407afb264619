//! A real PostgreSQL server on loopback, for one test.

use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicU16, Ordering::SeqCst};

use rustix::process::Signal;

use crate::{Cmd, process, tools, wait_until};

/// The server refuses to run as root.
const NOBODY: u32 = 65534;

/// Below the ports that the kernel hands out, so none is taken while its server is stopped.
static NEXT_PORT: AtomicU16 = AtomicU16::new(15432);

/// Dropping it ends the server and removes its data.
pub struct Postgres {
    folder: tempfile::TempDir,
    address: SocketAddr,
    server: Option<Child>,
}

impl Postgres {
    pub const PASSWORD: &str = "s3cret-Of-The-Team";

    /// A running server without TLS.
    #[expect(clippy::new_without_default, reason = "a default should not start a server")]
    pub fn new() -> Self {
        let mut postgres = Self::create();
        postgres.start();
        postgres
    }

    /// A running server that also offers TLS, with a certificate for [`Self::address`] alone.
    pub fn with_tls() -> Self {
        let mut postgres = Self::create();
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
        for rest in [
            "-subj /CN=authority -keyout ca.key -out ca.crt".to_owned(),
            "-subj /CN=stranger -keyout stranger.key -out stranger.crt".to_owned(),
            format!(
                "-subj /CN=server -keyout data/server.key -out data/server.crt -CA ca.crt -CAkey ca.key \
                 -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:{}",
                postgres.address.ip()
            ),
        ] {
            let openssl = Cmd::new(postgres.command(&tools::system("openssl")));
            openssl.args(request.split(' ')).args(rest.split(' ')).ok();
        }
        fs::write(postgres.path("data/postgresql.auto.conf"), "ssl = on\n").expect("it exists");
        postgres.start();
        postgres
    }

    /// Runs a shell script in the server's folder, as its user. Its data is in `data`.
    #[track_caller]
    pub fn sh(&self, script: &str) {
        let shell = Cmd::new(self.command(&tools::system("sh"))).env("PATH", "/usr/bin:/bin");
        shell.args(["-ec", script]).ok();
    }

    /// Restarts it after a clean shutdown, with what has changed in its folder.
    pub fn restart(&mut self) {
        if let Some(mut server) = self.server.take() {
            process::send(server.id(), Signal::INT);
            let _ = server.wait();
        }
        self.start();
    }

    /// Whether the real `psql` can connect, with this home and from this folder.
    pub fn psql_accepts(connection: &str, home: &Path, folder: &Path) -> bool {
        let mut psql = Command::new(program("psql"));
        psql.env_clear().env("HOME", home).current_dir(folder);
        Cmd::new(psql).args(["-Xw", "-c", "SELECT 1", connection]).run().code == 0
    }

    fn create() -> Self {
        tools::assert_test_name_has("postgres");
        let folder = tempfile::tempdir_in("/tmp").expect("/tmp is writable");
        if rustix::process::geteuid().is_root() {
            std::os::unix::fs::chown(&folder, Some(NOBODY), Some(NOBODY)).expect("root may");
        }
        // All of 127/8 is loopback, so each test process has an address to itself.
        let ip = Ipv4Addr::from_bits(0x7f40_0000 + std::process::id());
        let address = SocketAddr::from((ip, NEXT_PORT.fetch_add(1, SeqCst)));
        let postgres = Self { folder, address, server: None };
        fs::write(postgres.path("password"), Self::PASSWORD).expect("the folder is writable");
        let options = "-D data -U baton --pwfile password -A scram-sha-256 -E UTF8 --no-locale -N";
        Cmd::new(postgres.command(&program("initdb"))).args(options.split(' ')).ok();
        postgres
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// With the password, and no `?options`.
    pub fn url(&self) -> String {
        Self::url_at(self.address)
    }

    /// The URL of a server that is reached through `address`.
    pub fn url_at(address: SocketAddr) -> String {
        format!("postgres://baton:{}@{address}/postgres", Self::PASSWORD)
    }

    /// The authority that signed the server's certificate.
    pub fn root_certificate(&self) -> PathBuf {
        self.path("ca.crt")
    }

    /// An authority that did not.
    pub fn stranger_certificate(&self) -> PathBuf {
        self.path("stranger.crt")
    }

    /// What the server has logged since its last start.
    pub fn log(&self) -> String {
        fs::read_to_string(self.path("log")).expect("the server has been started")
    }

    /// Runs SQL, and returns the rows as lines.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        let psql = Cmd::new(self.command(&program("psql")));
        psql.args(["-XAtq", "-c", sql, &self.url()]).ok().stdout.trim_end().to_owned()
    }

    /// Starts it again, at the same address and with the same data, and waits until it answers.
    pub fn start(&mut self) {
        assert!(self.server.is_none(), "the server is running");
        let log = File::create(self.path("log")).expect("the folder is writable");
        let mut command = self.command(&program("postgres"));
        command.args(["-D", "data", "-F", "-B", "8MB", "-k"]).arg(self.folder.path());
        command.args(["-c", "dynamic_shared_memory_type=mmap", "-c", "autovacuum=off"]);
        command.args(["-h", &self.address.ip().to_string()]);
        command.args(["-p", &self.address.port().to_string()]).stderr(log);
        let log = self.path("log");
        let server = self.server.insert(command.spawn().expect("postgres starts"));
        wait_until("PostgreSQL to accept connections", || {
            let said = fs::read_to_string(&log).unwrap_or_default();
            assert!(matches!(server.try_wait(), Ok(None)), "PostgreSQL ended:\n{said}");
            said.contains("ready to accept")
        });
    }

    /// Ends it as a crash does: connections drop, and the next start recovers from the log.
    pub fn stop(&mut self) {
        let Some(mut server) = self.server.take() else { return };
        if matches!(server.try_wait(), Ok(None)) {
            process::send(server.id(), Signal::QUIT);
            let _ = server.wait();
        }
    }

    /// A file in the server's folder, which also has its socket.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.folder);
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Debian keeps the server's programs off `PATH`, in a folder for each version.
fn program(name: &str) -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let folders = versions.map(|version| version.path().join("bin"));
    let newest = folders.filter(|folder| folder.join("initdb").is_file()).max();
    newest.map_or_else(|| tools::system(name), |folder| folder.join(name))
}
