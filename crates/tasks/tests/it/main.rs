//! The parts of this crate that run real processes.

mod capture;
