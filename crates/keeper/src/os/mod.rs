//! Every call that only Linux has.

pub mod socket;
