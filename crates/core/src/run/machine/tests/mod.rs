//! The machine in a simulated world: scripted where time must pass, and at random.

mod random;
mod time;
mod world;
