//! The Task operations that the CLI, MCP server, hook and keeper all call.

pub mod capture;
mod current;
pub mod doctor;
mod host;
pub mod limits;
mod loading;
mod locate;
mod observer;
mod ops;
mod request;
mod requester;
mod require;
pub mod response;
pub mod run_bridge;
mod service;
mod store;
mod views;
mod writer;

pub use host::Host;
pub use observer::ContentObserver;
pub use ops::{read_export, serve};
pub use request::{
    Begin, CallingRun, Checkpoint, Decision, EvidenceRef, Fact, Operation, PackQuery, Request,
    Withdrawal,
};
pub use response::{Data, Response};
pub use store::{Store, URL_VARIABLE};
