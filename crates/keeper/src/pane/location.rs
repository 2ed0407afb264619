//! Where a pane goes, and what it is called.

use baton_core::ids::RunId;
use baton_core::text;

/// A tab with this many panes is full: one more would leave too little room for a conversation.
pub const PANES_IN_A_TAB: usize = 4;

/// Where a run's pane goes, and what it is called.
pub struct PaneLocation<'a> {
    /// The multiplexer's session.
    pub space: &'a str,
    /// A window in tmux.
    pub tab: &'a str,
    pub name: &'a str,
    pub run: RunId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opened {
    /// The command that reaches the pane; `None` if it is in view.
    pub directions: Option<String>,
}

/// Makes a name fit to show: not empty, and with `_` for control and `reserved` characters.
pub fn label(name: &str, reserved: &[char]) -> String {
    let is_control = |c: char| text::one_line(c.encode_utf8(&mut [0; 4])).len() != c.len_utf8();
    let label = name.trim().replace(|c| is_control(c) || reserved.contains(&c), "_");
    if label.is_empty() { "_".to_owned() } else { text::clip(&label, 60).into_owned() }
}
