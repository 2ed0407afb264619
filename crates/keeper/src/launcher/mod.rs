//! The small parent of every engine process.
