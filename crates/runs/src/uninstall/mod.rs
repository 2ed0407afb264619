//! Taking Baton out of the projects and the home, short of any work that has not landed.
//!
//! Each step works from what is there, and the ledger goes last, so a killed uninstall can be repeated.

mod folders;
mod hooks;
mod item;
mod processes;
mod projects;
mod refs;

pub use folders::written_by_people;
pub use item::{Action, Fate, Item, Kind, remove_path};
