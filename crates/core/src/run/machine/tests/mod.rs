//! The machine in a simulated world: scripted where time must pass, and at random.

mod commit_check;
mod gate;
mod jobs;
mod proof;
mod random;
mod session;
mod switching;
mod time;
mod world;
