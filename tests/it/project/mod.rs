//! What works in the person's checkout, and on their machine, works in a run.

mod awake;
mod git_crypt;
mod imports;
mod oldest_git;
mod parents;
mod tool_trust;
mod variables;
