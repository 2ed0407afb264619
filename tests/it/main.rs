//! The commands, tested from outside. Only the model is scripted.

mod app;
mod architecture;
mod client;
mod crashes;
mod eval;
mod fuzz;
mod landing;
mod launcher;
mod manual;
mod output;
mod parity;
mod postgres;
mod proof;
mod rules;
mod runs;
mod setup;
mod stored;
mod tasks;
mod workflows;

/// A number that a script can raise for a longer run of a seeded test.
fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("a whole number"))
}
