//! `memprove mcp serve`: the Task operations as ten tools. None of them runs a command.

mod input;

use std::process::ExitCode;

use baton::mcp::{Effect, Meta, Server};
use baton_core::failure::Failure;
use baton_core::ids::TaskNumber;
use baton_core::task::StatementNumber;
use baton_core::task::pack::Selection;
use baton_tasks::{
    Begin, Checkpoint, Data, Decision, Fact, Operation, PackQuery, Response, Withdrawal,
};

use self::input::{Label, Who, parse, parse_all};
use crate::caller::{self, Invocation};
use crate::send::send;
use crate::setup;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve the MCP tools on standard input and output
    Serve,
    #[command(flatten)]
    Setup(setup::McpCommand),
}

pub fn run(command: Command) -> Result<ExitCode, Failure> {
    match command {
        Command::Serve => server().run().map(|()| ExitCode::SUCCESS),
        Command::Setup(command) => setup::run_mcp(command),
    }
}

const INSTRUCTIONS: &str = "memprove keeps the record of a Task, so that another agent can take it over. \
    Read `pack`, `begin` a Session, `checkpoint` after each step, and `end`. Evidence comes only from \
    `memprove run -- COMMAND` in the shell.";

fn server() -> Server {
    use Effect::{Reads, Writes};
    let plain = |operation: Operation| {
        move |who: Who, meta: &Meta| Ok(ask(meta, who, operation.clone())?.text)
    };
    Server::new("memprove", INSTRUCTIONS)
        .tool_with_meta("pack", Reads, "The opening and the Pack: the Task's next action, Sessions, open items, decisions and facts, each fact with its verdict on the present content. Read it before continuing a Task.", pack)
        .tool_with_meta("claims", Reads, "Statements in full, by number or by words, such as those that the Pack left out.", claims)
        .tool_with_meta("context", Reads, "The opening alone: who you are, the current time, your Task and Session, and what the takeover rule says of each open Session.", plain(Operation::Context))
        .tool_with_meta("tasks", Reads, "This project's Tasks.", plain(Operation::List))
        .tool_with_meta("ledger_verify", Reads, "Checks each Task's hash chain, and names any that was tampered with.", plain(Operation::Verify))
        .tool_with_meta("begin", Writes, "Begins your Session on a Task, or on a new one. With `takeover`, it first ends each Session that the takeover rule says is gone.", begin)
        .tool_with_meta("checkpoint", Writes, "Records facts, open items and the next action: all of them, or none. A fact needs passed Evidence from `memprove run -- COMMAND` in the shell.", checkpoint)
        .tool_with_meta("decide", Writes, "Records a decision, so that the next holder need not weigh it again. A sub_agent cannot.", decide)
        .tool_with_meta("end", Writes, "Ends your Session, or, with `session` and `abandoned`, one whose agent is gone.", end)
        .tool_with_meta("complete", Writes, "Completes the Task. It needs Evidence of passed tests, or of the Task's own check, on the whole present content. A sub_agent cannot.", plain(Operation::Complete))
}

fn ask(meta: &Meta, who: Who, operation: Operation) -> Result<Response, Failure> {
    let mut request = caller::request(Invocation::Mcp(meta), who.task.map(TaskNumber), operation)?;
    // Only a subagent begins under another name than the one that the server was started with.
    let keeps_name = request.caller.given.name.is_some()
        && matches!(&request.operation, Operation::Begin(begin) if !begin.is_for_sub_agent());
    request.caller.declared_name = who.agent_name.filter(|_| !keeps_name);
    request.caller.session = who.session.map(parse).transpose()?;
    send(request)
}

fn read(
    input::Pack { budget, query, claims, who }: input::Pack,
    meta: &Meta,
) -> Result<Response, Failure> {
    let selection = Selection { query, claims: claims.map(parse).transpose()? };
    ask(meta, who, Operation::Pack(PackQuery { budget, selection, with_data: false }))
}

fn pack(input: input::Pack, meta: &Meta) -> Result<String, Failure> {
    Ok(read(input, meta)?.text)
}

fn claims(mut input: input::Pack, meta: &Meta) -> Result<String, Failure> {
    // Any query, even an empty one, gives statements in full and nothing else.
    input.query.get_or_insert_default();
    let response = read(input, meta)?;
    Ok(if let Data::Pack(view) = response.data { view.pack } else { response.text })
}

fn begin(input: input::Begin, meta: &Meta) -> Result<String, Failure> {
    let begin = Begin {
        new_task: input.new_task,
        goal: input.goal,
        check: None,
        role: input.agent_role.map(|role| parse(Label::Text(role))).transpose()?,
        parent: input.parent_session.map(parse).transpose()?,
        takeover: input.takeover,
        previous_run_gone: input.previous_run_gone,
    };
    let who = Who { task: input.task, agent_name: input.agent_name, session: None };
    Ok(ask(meta, who, Operation::Begin(begin))?.text)
}

fn checkpoint(input: input::Checkpoint, meta: &Meta) -> Result<String, Failure> {
    let fact =
        |fact: input::Fact| Ok(Fact { text: fact.text, evidence: parse_all(fact.evidence)? });
    let withdrawal = |input::Withdrawal { number, reason }| Withdrawal {
        statement: StatementNumber(number),
        reason,
    };
    let checkpoint = Checkpoint {
        facts: input.facts.into_iter().map(fact).collect::<Result<_, Failure>>()?,
        open: input.open,
        next: input.next,
        supersedes: parse_all(input.supersedes)?,
        withdraw: input.withdraw.into_iter().map(withdrawal).collect(),
        reaffirm: parse_all(input.reaffirm)?,
        reaffirm_on: Vec::new(),
        reaffirm_all: input.reaffirm_all,
    };
    Ok(ask(meta, input.who, Operation::Checkpoint(checkpoint))?.text)
}

fn decide(input: input::Decide, meta: &Meta) -> Result<String, Failure> {
    let input::Decide { text, rationale, supersedes, who } = input;
    let decision = Decision { text, rationale, supersedes: parse_all(supersedes)? };
    Ok(ask(meta, who, Operation::Decide(decision))?.text)
}

fn end(input: input::End, meta: &Meta) -> Result<String, Failure> {
    let input::End { reason, session, abandoned, task, agent_name } = input;
    let operation = Operation::End { session: session.map(parse).transpose()?, abandoned, reason };
    Ok(ask(meta, Who { task, agent_name, session: None }, operation)?.text)
}
