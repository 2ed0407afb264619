//! Counting tokens once, though Claude Code reports each message several times.

use std::collections::VecDeque;

use serde::Deserialize;

/// How many recent messages are remembered: more than can be under way at once.
const REMEMBERED: usize = 256;

/// The token usage of one message, or of one model in a turn's result.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct Usage {
    #[serde(alias = "inputTokens")]
    input_tokens: Option<u64>,
    #[serde(alias = "cacheCreationInputTokens")]
    cache_creation_input_tokens: Option<u64>,
    #[serde(alias = "outputTokens")]
    output_tokens: Option<u64>,
    #[serde(default, rename = "costUSD")]
    pub cost_usd: f64,
}

impl Usage {
    fn parts(&self) -> [u64; 3] {
        [self.input_tokens, self.cache_creation_input_tokens, self.output_tokens]
            .map(Option::unwrap_or_default)
    }
}

#[derive(Default)]
pub struct Tokens {
    /// The highest figures seen for each recent message.
    messages: VecDeque<(String, [u64; 3])>,
    /// Tokens counted from messages, and not yet covered by a result.
    provisional: u64,
}

impl Tokens {
    /// Returns the tokens that this report adds to the earlier ones of its message.
    pub fn message(&mut self, id: &str, reported: Usage) -> u64 {
        let known = self.messages.iter().rposition(|(known, _)| known == id);
        let before = known.and_then(|at| self.messages.remove(at)).map_or([0; 3], |(_, seen)| seen);
        let after: [u64; 3] = std::array::from_fn(|at| before[at].max(reported.parts()[at]));
        self.messages.push_back((id.to_owned(), after));
        if self.messages.len() > REMEMBERED {
            self.messages.pop_front();
        }
        let added = after.iter().sum::<u64>() - before.iter().sum::<u64>();
        self.provisional += added;
        added
    }

    /// Returns the tokens in a result's totals that no message on the stream has shown.
    pub fn result<'a>(&mut self, totals: impl Iterator<Item = &'a Usage>) -> u64 {
        let total: u64 = totals.flat_map(Usage::parts).sum();
        let covered = total.min(self.provisional);
        self.provisional -= covered;
        total - covered
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reported(input: Option<u64>, output: u64) -> Usage {
        Usage { input_tokens: input, output_tokens: Some(output), ..Usage::default() }
    }

    #[test]
    fn repeats_add_nothing_and_a_result_adds_only_what_was_not_seen() {
        let mut tokens = Tokens::default();
        assert_eq!(tokens.message("a", reported(Some(100), 1)), 101);
        assert_eq!(tokens.message("a", reported(Some(100), 1)), 0);
        assert_eq!(tokens.message("a", reported(None, 20)), 19);
        assert_eq!(tokens.result([reported(Some(150), 30)].iter()), 60);
        assert_eq!(tokens.result([reported(Some(5), 0)].iter()), 5);
    }
}
