//! The conditions that a Task must meet to take a write.

use baton_core::failure::Failure;
use baton_core::ids::TaskNumber;
use baton_core::task::{Task, TaskState};

pub fn intact(task: &Task, number: TaskNumber) -> Result<(), Failure> {
    let Some(at) = task.broken else { return Ok(()) };
    Err(Failure::new(format!("Task {number} is tampered ({at}), so it takes no more work")).hint(format!(
        "report it, then `memprove begin --new-task TITLE`; `memprove task close --task {number} --reason TEXT` closes this one"
    )))
}

pub fn open(task: &Task, number: TaskNumber) -> Result<(), Failure> {
    if task.state == TaskState::Open {
        return Ok(());
    }
    Err(Failure::new(format!("Task {number} is {}", task.state))
        .hint(format!("`memprove task reopen {number}` opens it again")))
}
