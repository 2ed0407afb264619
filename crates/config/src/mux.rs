//! `mux`, in the config or a workflow: a driver's name, or `{driver, session, space, tab}`.

use baton_core::launch::{MuxDriver, MuxOptions};
use baton_core::text;

use crate::Error;
use crate::yaml::{Node, section};

const DRIVERS: [(&str, MuxDriver); 6] = [
    ("detect", MuxDriver::Detect),
    ("auto", MuxDriver::Detect),
    ("tmux", MuxDriver::Tmux),
    ("zellij", MuxDriver::Zellij),
    ("none", MuxDriver::None),
    ("off", MuxDriver::None),
];

/// The terminal multiplexer that panes open in, and where in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mux {
    pub driver: MuxDriver,
    pub space: String,
    pub tab: String,
}

impl Default for Mux {
    fn default() -> Self {
        Self {
            driver: MuxDriver::Detect,
            space: "loopkeep".to_owned(),
            tab: "automation".to_owned(),
        }
    }
}

impl Mux {
    /// With what `options` sets in place of its own.
    pub fn with(&self, options: &MuxOptions) -> Self {
        Self {
            driver: options.driver.unwrap_or(self.driver),
            space: options.space.as_ref().unwrap_or(&self.space).clone(),
            tab: options.tab.as_ref().unwrap_or(&self.tab).clone(),
        }
    }
}

pub(crate) fn read_mux(node: Node<'_>, warnings: &mut Vec<String>) -> Result<MuxOptions, Error> {
    let [driver, session, space, tab] = match node.is_text() {
        true => [Some(node), None, None, None],
        false => section(Some(node), ["driver", "session", "space", "tab"])?,
    };
    let name = |node: Option<Node<'_>>| node.map(Node::one_line).transpose();
    if let Some(node) = session.filter(|_| space.is_some())
        && name(session)? != name(space)?
    {
        warnings.push(format!(
            "{}: `session` is ignored: tmux and zellij have one level above their tabs, and `space` \
             names it",
            node.origin()
        ));
    }
    Ok(MuxOptions {
        driver: driver.map(|node| read_driver(node, warnings)).transpose()?.flatten(),
        space: name(space.or(session))?,
        tab: name(tab)?,
    })
}

/// A misspelt driver is an error. Another multiplexer is only a warning, since any pane will do.
fn read_driver(node: Node<'_>, warnings: &mut Vec<String>) -> Result<Option<MuxDriver>, Error> {
    let written = node.trimmed()?;
    let is_near = |name: &&str| strsim::damerau_levenshtein(&written.to_lowercase(), name) <= 1;
    // cmux is a multiplexer, and no slip of the finger.
    if written != "cmux" && DRIVERS.map(|(name, _)| name).iter().any(is_near) {
        return node.choice(&DRIVERS).map(Some);
    }
    warnings.push(format!(
        "{}: the driver `{}` is not supported, and is ignored: panes open in tmux or zellij",
        node.origin(),
        text::gist(&written, 40)
    ));
    Ok(None)
}
