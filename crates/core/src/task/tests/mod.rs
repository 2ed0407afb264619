//! The rules, tested on Tasks built event by event.
