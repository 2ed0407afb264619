//! Rules, shell analysis and the floor, on a file system in memory.

mod commands;
mod fixture;
mod limits;
mod properties;
mod rules;
mod tools;
