//! The person's operations on runs.
