//! YAML as a tree with line numbers, so that every error names the file, the line and a fix.

mod document;
mod node;
mod value;

pub(crate) use document::{Document, refuse_tags};
pub(crate) use node::{Node, nearest, same_key, section, set, suggest};
