//! `memprove mcp serve`: the Task operations as ten tools. None of them runs a command.

mod descriptions;
mod input;

use std::process::ExitCode;

use baton::mcp::{Effect, Meta, Server};
use baton_core::failure::Failure;
use baton_core::ids::TaskNumber;
use baton_core::task::StatementNumber;
use baton_core::task::pack::Selection;
use baton_keeper::agent::AgentClient;
use baton_tasks::{
    Begin, Checkpoint, Data, Decision, Fact, Operation, PackQuery, Response, Withdrawal,
};

use self::descriptions::Description;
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

fn server() -> Server {
    use Effect::{Reads, Writes};
    let plain = |operation: Operation| {
        move |who: Who, meta: &Meta| Ok(ask(meta, who, operation.clone())?.text)
    };
    let in_run = AgentClient::find().is_some();
    let say = |text: Description| if in_run { text.in_run } else { text.full };
    Server::new("memprove", say(descriptions::SERVER))
        .brief(in_run)
        .tool_with_meta("pack", Reads, say(descriptions::PACK), pack)
        .tool_with_meta("claims", Reads, say(descriptions::CLAIMS), claims)
        .tool_with_meta("context", Reads, say(descriptions::CONTEXT), plain(Operation::Context))
        .tool_with_meta("tasks", Reads, say(descriptions::TASKS), plain(Operation::List))
        .tool_with_meta("ledger_verify", Reads, say(descriptions::VERIFY), plain(Operation::Verify))
        .tool_with_meta("begin", Writes, say(descriptions::BEGIN), begin)
        .tool_with_meta("checkpoint", Writes, say(descriptions::CHECKPOINT), checkpoint)
        .tool_with_meta("decide", Writes, say(descriptions::DECIDE), decide)
        .tool_with_meta("end", Writes, say(descriptions::END), end)
        .tool_with_meta("complete", Writes, say(descriptions::COMPLETE), plain(Operation::Complete))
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
