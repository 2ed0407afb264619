//! The Task operations that the CLI, MCP server, hook and keeper all call.

mod asker;
pub mod capture;
mod desk;
pub mod install;
pub mod kept;
pub mod limits;
mod locate;
mod ops;
mod present;
mod request;
pub mod response;
mod store;
mod views;
mod watch;
mod writer;

pub use ops::serve;
pub use request::{
    Begin, Checkpoint, Decision, EvidenceRef, Fact, Operation, PackQuery, Request, Supervised,
    Withdrawal,
};
pub use response::{Data, Response};
pub use store::{Store, URL_VARIABLE, is_unreachable};
pub use watch::Watch;
