//! Shortcuts and honest changes, on trees in memory.
