//! The keeper: one loop over one enum of events, around the run's state machine.
//!
//! The machine decides. The loop only brings it its inputs, makes its events durable, and then
//! carries out its effects. Whatever can wait on git, a network or a child is a job, on a thread.

mod agent_requests;
mod announce;
mod authorship;
mod awake;
mod carry_out;
mod check;
mod checkout_imports;
mod checkpoint;
mod clients;
mod context;
mod effects;
mod engine_process;
mod event_loop;
mod events;
mod hand_over;
mod inherited;
mod jobs;
mod journal;
mod launch;
mod launchers;
mod log;
mod others_work;
mod outbox;
mod pipes;
mod ports;
mod prepare;
mod ref_guard;
mod relink;
mod save;
mod settings;
mod setup;
mod sockets;
mod starting_point;
mod startup;
mod state;
mod status_line;
mod task_access;
#[cfg(test)]
mod tests;
mod tool_trust;

pub use self::check::deciding_files;
pub use self::inherited::drop_callers_own;
pub use self::starting_point::record_starting_point;
pub use self::startup::keep;
pub use self::tool_trust::withdraw as withdraw_tool_trust;
