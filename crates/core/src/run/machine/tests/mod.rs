//! The machine in a simulated world: scripted where time must pass, and at random.

mod authorship;
mod calls;
mod commit_check;
mod gate;
mod guidance;
mod jobs;
mod proof;
mod queueing;
mod random;
mod session;
mod switching;
mod take_over;
mod time;
mod timeouts;
mod world;
