//! What Baton assumes of the real Claude Code, and the test kit that drives it.
