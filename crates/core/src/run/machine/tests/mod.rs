//! The machine in a simulated world: scripted where time must pass, and at random.

mod jobs;
mod proof;
mod random;
mod session;
mod time;
mod world;
