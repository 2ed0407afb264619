//! Tables of changes to small projects that are held in memory.

mod honest;
mod projects;
mod queries;
mod shortcuts;
