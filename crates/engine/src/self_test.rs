//! What the self-test needs of an engine: a way to aim it at a scripted model, and that model's
//! protocol. The story itself is the same for every engine.

use std::io;
use std::path::Path;

use baton_core::launch::Environment;

/// The model that the self-test asks for. No provider has it, so a stray request costs nothing.
pub const MODEL_NAME: &str = "baton-self-test";

pub trait SelfTest: Send + Sync {
    /// Whether Baton's own tests run this version.
    fn is_tested(&self, version: &str) -> bool;

    /// How to get a version that they run.
    fn how_to_get_tested_version(&self) -> String;

    /// Why this machine would keep the engine from a scripted model, if it would.
    fn obstacle(&self) -> Option<String>;

    /// Writes the engine's settings into an empty `home`, and adds its variables to `env`. The
    /// engine must then ask nothing at its start, and by itself allow every shell command.
    fn configure(
        &self,
        home: &Path,
        project: &Path,
        model_url: &str,
        env: &mut Environment,
    ) -> io::Result<()>;

    /// Answers one HTTP request to the model. `script` decides each of the agent's turns.
    fn respond(&self, path: &str, body: &[u8], script: &dyn Fn(&Turn) -> Reply) -> HttpResponse;
}

/// A conversation as the model is sent it.
pub struct Turn {
    /// Every message, in whatever form, with plain words unchanged.
    pub text: String,
    /// How many tool calls have their result.
    pub results: usize,
}

pub enum Reply {
    /// Calls the shell tool with this line.
    Shell(String),
    /// Says this and stops.
    Say(String),
}

pub struct HttpResponse {
    pub status: u16,
    pub content_type: &'static str,
    pub body: String,
}
