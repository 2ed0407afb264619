//! The commands, tested from outside. Only the model is scripted.

mod client;
mod eval;
mod launcher;
mod rules;
mod runs;
mod setup;
mod tasks;
