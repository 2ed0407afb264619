//! The agent programs that a run can use. An adapter turns what its engine does into the machine's
//! signals, and the machine's responses into what the engine understands.

mod traits;

pub use traits::{
    Capabilities, Connection, Engine, FileEdit, FoundConversation, Host, Installation,
    LaunchRequest, Output, Programs, StatusFolder,
};
