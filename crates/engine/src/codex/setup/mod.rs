//! memprove in a Codex that a person runs alone.

use baton_core::failure::Failure;
use serde_json::{Map, Value};

use super::versions;
use crate::check::{Check, Outcome, good};
use crate::setup::{Changed, HookInput, Identity, Installed, Integration, Program, SetupTarget};

const UNSUPPORTED: &str = "memprove can't be set up in Codex";

pub struct CodexIntegration;

impl Integration for CodexIntegration {
    fn install(&self, _: &SetupTarget, _: bool) -> Result<Installed, Failure> {
        Err(Failure::new(UNSUPPORTED))
    }

    fn uninstall(&self, _: &SetupTarget) -> Result<Vec<Changed>, Failure> {
        Err(Failure::new(UNSUPPORTED))
    }

    fn manual_config(&self, _: &Program) -> (Value, &'static str) {
        (Value::Null, UNSUPPORTED)
    }

    fn check_program(&self, target: &SetupTarget) -> Outcome {
        let program = versions::find_program(&target.env)?;
        good(format!("Codex {}", versions::check(&program, &target.env)?))
    }

    fn check_settings(&self, _: &SetupTarget) -> Vec<Check> {
        Vec::new()
    }

    fn parse_hook(&self, _: &[u8]) -> Result<HookInput, Failure> {
        Err(Failure::new(UNSUPPORTED))
    }

    fn identify(&self, _: fn(&str) -> Option<String>, _: bool) -> Identity {
        Identity { conversation: None, pid: None }
    }

    fn tool_meta(&self) -> Map<String, Value> {
        Map::new()
    }
}
