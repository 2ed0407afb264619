//! What the model is told of the server and its tools.

pub struct Description {
    pub full: &'static str,
    /// A run's keeper begins and ends its Session, and its opening says how to record. The inputs
    /// have no descriptions of their own there.
    pub in_run: &'static str,
}

pub const SERVER: Description = Description {
    full: "memprove keeps the record of a Task, so that another agent can take it over. Read \
        `pack`, `begin` a Session, `checkpoint` after each step, and `end`. Evidence comes \
        only from `memprove run -- COMMAND` in the shell.",
    in_run: "",
};

pub const PACK: Description = Description {
    full: "The opening and the Pack: the Task's next action, Sessions, open items, decisions \
        and facts, each fact with its verdict on the present content. Read it before \
        continuing a Task.",
    in_run: "The Task's state now, in at most `budget` characters.",
};

pub const CLAIMS: Description = Description {
    full: "Statements in full, by number or by words, such as those that the Pack left out.",
    in_run: "Statements in full, by words (`query`) or numbers (`claims`: \"3,5-7\").",
};

pub const CONTEXT: Description = Description {
    full: "The opening alone: who you are, the current time, your Task and Session, and what \
        the takeover rule says of each open Session.",
    in_run: "Who you are, the time, and your Session.",
};

pub const TASKS: Description =
    Description { full: "This project's Tasks.", in_run: "This project's Tasks." };

pub const VERIFY: Description = Description {
    full: "Checks each Task's hash chain, and names any that was tampered with.",
    in_run: "Checks the record for tampering.",
};

pub const BEGIN: Description = Description {
    full: "Begins your Session on a Task, or on a new one. With `takeover`, it first ends each \
        Session that the takeover rule says is gone.",
    in_run: "Begins a subagent's Session, with `agent_role` sub_agent and its own `agent_name` \
        on every call.",
};

pub const CHECKPOINT: Description = Description {
    full: "Records facts, open items and the next action: all of them, or none. A fact needs \
        passed Evidence from `memprove run -- COMMAND` in the shell.",
    in_run: "Records facts, open items and the next action. `evidence` is labels of passed \
        `memprove run`s: \"r3\" or \"last\". By number, `withdraw` what is wrong or done, \
        and `reaffirm` facts that have passed again.",
};

pub const DECIDE: Description = Description {
    full: "Records a decision, so that the next holder need not weigh it again. A sub_agent \
        cannot.",
    in_run: "Records a decision for the next holder.",
};

pub const END: Description = Description {
    full: "Ends your Session, or, with `session` and `abandoned`, one whose agent is gone.",
    in_run: "Ends a subagent's Session.",
};

pub const COMPLETE: Description = Description {
    full: "Completes the Task. It needs Evidence of passed tests, or of the Task's own check, \
        on the whole present content. A sub_agent cannot.",
    in_run: "Completes the Task, given passed tests on the present files.",
};
