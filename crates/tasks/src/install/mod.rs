//! Putting memprove into a project's Claude Code settings, and taking it out.
