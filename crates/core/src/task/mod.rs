//! A Task: its events, their fold, verdicts, the takeover rule and the Pack.
