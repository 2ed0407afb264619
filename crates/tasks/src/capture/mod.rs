//! Running a command and keeping what it has to show.
