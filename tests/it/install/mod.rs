//! Packages, the install script and `lk uninstall`.

mod programs;
mod script;
mod uninstall;
