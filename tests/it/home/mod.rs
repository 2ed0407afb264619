//! Bringing work home.
