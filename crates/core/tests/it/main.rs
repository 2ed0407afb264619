//! The core against output that real programs printed.

mod runners;
