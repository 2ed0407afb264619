//! The commands, tested from outside. Only the model is scripted.

mod app;
mod client;
mod eval;
mod home;
mod launcher;
mod rules;
mod runs;
mod setup;
mod tasks;
mod team;
mod workflows;
