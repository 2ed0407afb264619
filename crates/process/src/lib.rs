//! Running a child process with a time limit and a way to cancel it.

mod child;
mod limit;

pub use child::{Finished, GRACE, run, wait_without_reaping};
pub use limit::{Limit, Stopped};
