//! Confirming a pass. The shortcuts and honest changes themselves are the cases of `scripts/eval`.

mod commands;
mod copy;
mod editable_install;
mod later_failure;
mod persons_tests;
pub mod support;
mod unconfirmed;
