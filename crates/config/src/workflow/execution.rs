//! A workflow's `execution_mode`: who is at the keyboard, and whether a firing asks first.

use baton_core::run::Mode;

use super::Problems;
use crate::Error;
use crate::yaml::Node;

const MODES: [(&str, Option<Mode>); 3] =
    [("headless", Some(Mode::Headless)), ("attended", Some(Mode::Attended)), ("auto", None)];
const ON_NO_HOST: [(&str, OnNoHost); 2] =
    [("ask", OnNoHost::Ask), ("headless", OnNoHost::Headless)];
const LAUNCH: [(&str, bool); 2] = [("auto", false), ("confirm", true)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Execution {
    /// `None` for `auto`: attended by hand, and headless when fired.
    pub mode: Option<Mode>,
    pub on_no_host: Option<OnNoHost>,
    /// Whether a firing waits in the inbox before its run starts.
    pub needs_confirmation: bool,
}

/// What becomes of an attended run that has no pane to open in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnNoHost {
    Ask,
    Headless,
}

impl Default for Execution {
    fn default() -> Self {
        Self { mode: Some(Mode::Headless), on_no_host: None, needs_confirmation: false }
    }
}

impl Execution {
    pub(super) fn read(node: Option<Node<'_>>, problems: &mut Problems) -> Result<Self, Error> {
        let [mode, on_no_host, launch] = match node {
            Some(mode) if mode.is_text() => [Some(mode), None, None],
            _ => problems.limits(node, ["mode", "on_no_host", "launch"])?,
        };
        Ok(Self {
            mode: mode.map_or(Ok(Self::default().mode), |node| node.choice(&MODES))?,
            on_no_host: on_no_host.map(|node| node.choice(&ON_NO_HOST)).transpose()?,
            needs_confirmation: launch.map_or(Ok(false), |node| node.choice(&LAUNCH))?,
        })
    }
}
