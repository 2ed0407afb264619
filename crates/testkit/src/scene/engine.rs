//! The agent programs that a scene can have.

/// A scene's default engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Claude,
    /// Codex with its default model, which calls tools from JavaScript.
    Codex,
    /// Codex with `gpt-5.5`, which calls them directly.
    CodexDirect,
}

impl Engine {
    /// Its program, and its name for `--engine`.
    pub fn id(self) -> &'static str {
        if self.is_codex() { "codex" } else { "claude" }
    }

    pub fn is_codex(self) -> bool {
        self != Self::Claude
    }
}
