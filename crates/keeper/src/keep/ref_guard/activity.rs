//! What a run is doing, as far as that tells whose a change of a ref is.

use baton_core::run::Holder;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// Nothing of the agent's runs.
    Stopped,
    /// The person has had a turn since the last tool call, but no key has been reported.
    PersonMayType,
    /// The person has typed in the pane since the last tool call, so a command may be theirs.
    PersonTyping,
    /// Only what the agent left in the background runs.
    BetweenCalls,
    /// A tool call, a check or `setup` runs.
    Working,
}

impl Activity {
    /// The turn passes to the agent when a typed command is sent: before it has run, and maybe
    /// before its keys are reported. So only work ends the person's states.
    pub fn next(self, is_working: bool, turn: Holder, key_pressed: bool) -> Self {
        let may_type = self == Self::PersonMayType || turn == Holder::Person;
        match self {
            Self::Stopped => self,
            _ if is_working => Self::Working,
            Self::PersonTyping => self,
            _ if may_type && key_pressed => Self::PersonTyping,
            _ if may_type => Self::PersonMayType,
            _ => Self::BetweenCalls,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Activity, Holder};

    #[test]
    fn keys_that_are_reported_after_the_persons_turn_count_until_the_next_tool_call() {
        let sent = Activity::Working.next(false, Holder::Person, false);
        let sent = sent.next(false, Holder::Agent, false);
        assert_eq!(sent.next(false, Holder::Agent, true), Activity::PersonTyping);

        let called = sent.next(true, Holder::Agent, false);
        assert_eq!(called.next(false, Holder::Agent, true), Activity::BetweenCalls);
    }
}
