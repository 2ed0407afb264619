//! An engine and a launcher that start no process. A test plays the agent through [`Agent`].
//!
//! This engine chooses its conversations' ids itself, and its calls are shell lines.

use std::collections::BTreeSet;
use std::io::{BufReader, PipeReader, PipeWriter};
use std::path::Path;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use baton_core::call::{Action, CallId, ToolCall, ToolCatalog, ToolName};
use baton_core::failure::Failure;
use baton_core::ids::{ConversationId, EngineId};
use baton_core::launch::{Environment, Exit, FromLauncher, Launch, TerminalKind, ToLauncher};
use baton_core::project::Project;
use baton_core::run::Message;
use baton_core::run::machine::{
    AskId, Call, GateReport, Opening, Response, Signal, Stage, WhichConversation,
};
use baton_core::run::notes::MessageBatch;
use baton_engine::*;
use serde::{Deserialize, Serialize};

use crate::channel;
use crate::keep::pipes::StartLauncher;

pub struct MemoryEngine;

impl Engine for MemoryEngine {
    fn id(&self) -> EngineId {
        EngineId::default()
    }

    fn aliases(&self) -> &'static [&'static str] {
        &[]
    }

    fn display_name(&self) -> &'static str {
        "the in-memory engine"
    }

    fn hints(&self) -> Hints {
        default_engine().hints()
    }

    fn integration(&self) -> &'static dyn setup::Integration {
        default_engine().integration()
    }

    fn self_test(&self) -> &'static dyn self_test::SelfTest {
        default_engine().self_test()
    }

    fn config_variables(&self) -> &'static [&'static str] {
        &[]
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            accepts_conversation_id: false,
            reports_cost: false,
            context_limit: 5_000,
            effort_levels: &[],
        }
    }

    fn tools(&self) -> ToolCatalog {
        ToolCatalog { shell: &["bash"], ..ToolCatalog::default() }
    }

    fn find(&self, _: &Environment, _: &Path) -> Result<Arc<dyn Installation>, Failure> {
        Ok(Arc::new(Self))
    }

    fn file_edits(&self, _: &ToolCall) -> Result<Vec<FileEdit>, Failure> {
        Err(Failure::new("this engine has no file tools"))
    }

    fn hook_failure(&self, _: &str, reason: &str) -> String {
        reason.into()
    }

    fn connect(&self, workdir: &Path) -> Box<dyn Connection> {
        Box::new(MemoryConnection { workdir: workdir.into(), ..Default::default() })
    }

    fn reconnect(&self, workdir: &Path, _: StatusFolder<'_>) -> Box<dyn Connection> {
        self.connect(workdir)
    }
}

impl Installation for MemoryEngine {
    fn program(&self) -> &Path {
        Path::new("memory")
    }

    fn version(&self) -> &str {
        "1"
    }

    fn can_resume(&self, _: ConversationId) -> bool {
        true
    }

    fn forgotten(&self, _: ConversationId, _: &[Message]) -> Vec<Message> {
        Vec::new()
    }

    fn conversations<'a>(&self, _: &'a Path) -> Box<dyn Iterator<Item = FoundConversation> + 'a> {
        Box::new(std::iter::empty())
    }

    fn notice(&self, _: &Project) -> Option<String> {
        None
    }

    /// The only argument is the id of a conversation to resume.
    fn launch(&self, request: LaunchRequest<'_>) -> Result<PreparedEngine, Failure> {
        let args = match request.start.conversation {
            WhichConversation::Resume(id) => vec![id.to_string()],
            WhichConversation::New { id, .. } => {
                assert_eq!(id, None, "this engine takes no id");
                Vec::new()
            }
        };
        let (program, cwd) = (self.program().into(), request.folder.to_owned());
        let connection = self.connect(&cwd);
        let launch = Launch { program, args, cwd, env: request.env, sandbox: None, banner: None };
        Ok(PreparedEngine { launch, connection, gate_trial: Ok(()) })
    }
}

#[derive(Serialize, Deserialize)]
enum FromAgent {
    GateLoaded,
    Opened(ConversationId),
    Read(u64),
    Call(String),
    Stopped,
}

#[derive(Debug, Serialize, Deserialize)]
enum ToAgent {
    Messages { through: u64, text: String },
    Allowed(bool),
}

#[derive(Default)]
struct MemoryConnection {
    workdir: std::path::PathBuf,
    calls: BTreeSet<AskId>,
    signals: Vec<Signal>,
    output: Vec<Output>,
}

impl MemoryConnection {
    fn write(&mut self, message: &ToAgent) {
        self.output.push(Output::Line(serde_json::to_string(message).unwrap()));
    }
}

impl Connection for MemoryConnection {
    fn read_line(&mut self, line: &[u8], host: &mut dyn Host) {
        let ask = host.new_ask();
        self.signals.push(match serde_json::from_slice(line).unwrap() {
            FromAgent::GateLoaded => Signal::Gate(GateReport::Loaded),
            FromAgent::Opened(conversation) => {
                Signal::Opened { ask, conversation, how: Opening::Resumed }
            }
            FromAgent::Read(through) => Signal::Read { through },
            FromAgent::Stopped => Signal::Idle { background_wait: Duration::ZERO },
            FromAgent::Call(command) => {
                self.calls.insert(ask);
                let (tool, cwd) = (ToolName("bash".into()), self.workdir.clone());
                let call = ToolCall { tool, cwd, action: Action::Shell { command } };
                let (id, ruling) = (CallId(ask.0.to_string()), host.judge(&call));
                let stage = Stage::Proposed;
                Signal::Call(Box::new(Call { ask, id, call, subagent: None, ruling, stage }))
            }
        });
    }

    fn read_hook(&mut self, ask: AskId, _: &str, _: &mut dyn Host) {
        self.output.push(Output::Hook(ask, String::new()));
    }

    fn deliver(&mut self, MessageBatch { through, prompt, notes }: MessageBatch) {
        self.write(&ToAgent::Messages { through, text: notes + &prompt });
    }

    fn respond(&mut self, ask: AskId, response: &Response) -> bool {
        let is_call = self.calls.remove(&ask);
        if is_call {
            self.write(&ToAgent::Allowed(*response == Response::Allow));
        }
        is_call
    }

    fn take_signals(&mut self) -> Vec<Signal> {
        std::mem::take(&mut self.signals)
    }

    fn take_output(&mut self) -> Vec<Output> {
        std::mem::take(&mut self.output)
    }
}

/// One engine process, as its agent would drive it.
pub struct Agent {
    pub conversation: ConversationId,
    input: BufReader<PipeReader>,
    /// The launcher closes it when the engine is stopped.
    output: Arc<Mutex<Option<PipeWriter>>>,
}

impl Agent {
    fn send(&self, message: &FromAgent) {
        channel::send(self.output.lock().unwrap().as_ref().expect("it was stopped"), message)
            .unwrap();
    }

    fn receive(&mut self) -> ToAgent {
        channel::receive(&mut self.input).unwrap().expect("the engine was stopped")
    }

    /// Waits for the next messages.
    pub fn read(&mut self) -> String {
        let ToAgent::Messages { through, text } = self.receive() else { panic!("no message") };
        self.send(&FromAgent::Read(through));
        text
    }

    /// Whether the gate allows the shell line.
    pub fn may_run(&mut self, line: &str) -> bool {
        self.send(&FromAgent::Call(line.into()));
        let ToAgent::Allowed(allowed) = self.receive() else { panic!("no answer") };
        allowed
    }

    pub fn stop(&self) {
        self.send(&FromAgent::Stopped);
    }
}

/// A launcher on a thread, which sends `agents` each engine that it starts.
pub fn launcher(agents: Sender<Agent>) -> StartLauncher {
    Box::new(move |context, input, output| {
        let stream = baton_platform::socket::connect(&context.files.launcher_socket())?;
        let (agents, output) = (agents.clone(), Arc::new(Mutex::new(Some(output))));
        let mut input = Some(BufReader::new(input));
        Ok(std::thread::spawn(move || {
            let tell = |message| channel::send(&stream, &message).unwrap();
            tell(FromLauncher::Attach { terminal_kind: TerminalKind::Headless, running: false });
            let mut orders = BufReader::new(&stream);
            loop {
                match channel::receive(&mut orders) {
                    Ok(Some(ToLauncher::Launch(launch))) => {
                        let new = || ConversationId(uuid::Uuid::new_v4());
                        let conversation =
                            launch.args.first().map_or_else(new, |id| id.parse().unwrap());
                        let agent = Agent {
                            conversation,
                            input: input.take().unwrap(),
                            output: output.clone(),
                        };
                        tell(FromLauncher::Started);
                        agent.send(&FromAgent::Opened(conversation));
                        agent.send(&FromAgent::GateLoaded);
                        let _ = agents.send(agent);
                    }
                    Ok(Some(ToLauncher::Stop)) => {
                        tell(FromLauncher::Exited { exit: Exit::Code(143), closed: false });
                    }
                    _ => break,
                }
            }
            output.lock().unwrap().take();
            String::new()
        }))
    })
}
