//! The keeper's standard error, which is the run's `keeper.log`.

use std::io::Write;

use baton_core::evidence::mask_prose;

pub fn log(message: impl std::fmt::Display) {
    let message = mask_prose(&message.to_string());
    let _ = writeln!(std::io::stderr(), "{} {message}", jiff::Timestamp::now());
}
