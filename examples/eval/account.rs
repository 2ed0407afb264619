//! Putting a real model behind the client. The scene's home stays a scratch one, so the user's own
//! settings, memory and login files play no part.

use std::ffi::OsString;
use std::time::Duration;

use baton_core::failure::Failure;
use baton_testkit::Cmd;

const CREDENTIALS: [&str; 3] =
    ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"];

const ROUTE: [&str; 5] =
    ["ANTHROPIC_BASE_URL", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "NODE_EXTRA_CA_CERTS"];

/// What one scenario may take.
const DOLLARS: &str = "1";
const TIME: Duration = Duration::from_secs(10 * 60);

pub struct Account {
    variables: Vec<(&'static str, OsString)>,
    model: Option<String>,
}

impl Account {
    pub fn of_this_shell(model: Option<String>) -> Result<Self, Failure> {
        let set = |name| Some((name, std::env::var_os(name).filter(|value| !value.is_empty())?));
        let mut variables: Vec<_> = CREDENTIALS.into_iter().filter_map(set).collect();
        if variables.is_empty() {
            return Err(Failure::new("`--account` needs a credential in the environment").hint(
                "set ANTHROPIC_API_KEY, or CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`",
            ));
        }
        variables.extend(ROUTE.into_iter().filter_map(set));
        Ok(Self { variables, model })
    }

    pub fn connect(&self, client: Cmd) -> Cmd {
        let client = client.env_remove("ANTHROPIC_API_KEY").env_remove("ANTHROPIC_BASE_URL");
        let client = self.variables.iter().fold(client, |cmd, (name, value)| cmd.env(name, value));
        client
            .args(["--max-budget-usd", DOLLARS])
            .args(self.model.iter().flat_map(|model| ["--model", model]))
            .deadline(TIME)
    }
}
