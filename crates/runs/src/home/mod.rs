//! Bringing a run's work home, and clearing up after it.
