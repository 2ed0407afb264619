//! An MCP server on standard input and output, whose tools are plain functions.

mod brief_schema;

use std::sync::Arc;

use baton_core::failure::{Context, Failure};
use baton_tasks::limits::INPUT_BYTES;
use rmcp::handler::server::router::tool::{ToolRoute, ToolRouter};
use rmcp::handler::server::tool::ToolCallContext;
use rmcp::model::{
    CallToolResult, ContentBlock, Implementation, JsonObject, MetaObject, ServerCapabilities,
    ServerConfig, Tool, ToolAnnotations,
};
use rmcp::schemars::JsonSchema;
use rmcp::service::ServerInitializeError;
use rmcp::{ErrorData, ServerHandler, ServiceExt};
use serde::de::DeserializeOwned;

/// What a client says about a call, besides its input.
pub type Meta = JsonObject;

/// How a tool's calls are carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Changes nothing, and answers soon.
    Reads,
    /// Answers soon. Such calls take effect in the order in which they were sent.
    Writes,
    /// May wait for a person, so it gets a thread while the server goes on answering.
    Waits,
}

pub struct Server {
    name: &'static str,
    instructions: &'static str,
    is_brief: bool,
    router: ToolRouter<Self>,
}

impl Server {
    pub fn new(name: &'static str, instructions: &'static str) -> Self {
        Self { name, instructions, is_brief: false, router: ToolRouter::new() }
    }

    /// Gives the tools that are added after this a schema with only names and types, so their
    /// descriptions have to explain the inputs.
    #[must_use]
    pub fn brief(self, is_brief: bool) -> Self {
        Self { is_brief, ..self }
    }

    /// Adds a tool whose input schema is `A`'s. Bad input and a `Failure` both reach the model as
    /// an error result, which it can read and correct.
    #[must_use]
    pub fn tool<A: JsonSchema + DeserializeOwned + 'static>(
        self,
        name: &'static str,
        effect: Effect,
        description: &'static str,
        call: impl Fn(A) -> Result<String, Failure> + Send + Sync + 'static,
    ) -> Self {
        self.tool_with_meta(name, effect, description, move |input, _| call(input))
    }

    /// Adds a tool that is also given each call's `_meta`.
    #[must_use]
    pub fn tool_with_meta<A: JsonSchema + DeserializeOwned + 'static>(
        mut self,
        name: &'static str,
        effect: Effect,
        description: &'static str,
        call: impl Fn(A, &Meta) -> Result<String, Failure> + Send + Sync + 'static,
    ) -> Self {
        let meta = baton_engine::all().iter().flat_map(|engine| engine.integration().tool_meta());
        let hints = ToolAnnotations::new().read_only(effect == Effect::Reads).destructive(false);
        let mut tool = Tool::new(name, description, JsonObject::new())
            .with_input_schema::<A>()
            .with_annotations(hints.open_world(false))
            .with_meta(MetaObject(meta.collect()));
        if self.is_brief {
            tool.input_schema = Arc::new(brief_schema::shorten(&tool.input_schema));
        }
        let call = Arc::new(call);
        self.router.add_route(ToolRoute::new_dyn(
            tool,
            move |context: ToolCallContext<'_, Self>| {
                let call = Arc::clone(&call);
                let input = context.arguments.unwrap_or_default().into();
                let meta = context.request_context.meta.0.0;
                let answer = move || match read_input(name, input).and_then(|it| call(it, &meta)) {
                    Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
                    Err(failure) => {
                        CallToolResult::error(vec![ContentBlock::text(failure.to_string())])
                    }
                };
                Box::pin(async move {
                    if effect != Effect::Waits {
                        return Ok(answer().into());
                    }
                    let answered = tokio::task::spawn_blocking(answer).await;
                    answered
                        .map(Into::into)
                        .map_err(|error| ErrorData::internal_error(error.to_string(), None))
                })
            },
        ));
        self
    }

    /// Serves until the client closes standard input.
    pub fn run(self) -> Result<(), Failure> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.context("could not start the MCP server")?;
        let served = runtime.block_on(async {
            match self.serve(rmcp::transport::stdio()).await {
                Ok(running) => running.waiting().await.map(drop).context("the MCP server failed"),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(Failure::caused("the MCP client did not start properly", &error)),
            }
        });
        // A call that still waits has nobody left to answer.
        runtime.shutdown_background();
        served
    }
}

/// The limit is not left to the transport. That drops a long message unanswered when its id comes
/// last, as the TypeScript SDK writes it, and the client then waits in vain.
fn read_input<A: DeserializeOwned>(tool: &str, input: serde_json::Value) -> Result<A, Failure> {
    if input.to_string().len() > INPUT_BYTES {
        return Err(Failure::new(format!("the input of `{tool}` is over the limit of 1 MiB"))
            .hint("put a long text in a file, and name the file"));
    }
    serde_json::from_value(input).context(format_args!("the input of `{tool}` is not valid"))
}

#[rmcp::tool_handler(router = self.router)]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let config = ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(self.name, env!("CARGO_PKG_VERSION")));
        if self.instructions.is_empty() {
            config
        } else {
            config.with_instructions(self.instructions)
        }
    }
}
