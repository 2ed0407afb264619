//! The keeper's standard error, which is the run's `keeper.log`.

use std::io::Write;

pub fn log(message: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{} {message}", jiff::Timestamp::now());
}
