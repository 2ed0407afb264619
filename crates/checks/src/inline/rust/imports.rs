//! The names that `use` declarations bring into scope.

use super::outline::Node;
use super::tokens::{Kind, Token};

#[derive(PartialEq, Eq)]
pub struct Import {
    pub name: String,
    /// What follows `use` in a declaration of this name alone.
    pub path: String,
}

pub fn imports(node: &Node) -> Vec<Import> {
    match node.code {
        [_, tree @ .., _] if node.keyword == "use" => leaves("", tree),
        _ => Vec::new(),
    }
}

/// The names that a node declares or imports, other than `_` and `*`, which never collide.
pub fn bound_names(node: &Node) -> Vec<String> {
    let mut names = match node.keyword {
        "use" => imports(node).into_iter().map(|import| import.name).collect(),
        "" | "let" | "impl" | "macro_rules" => Vec::new(),
        _ => vec![node.name.clone()],
    };
    names.retain(|name| name != "_" && name != "*");
    names
}

fn leaves(prefix: &str, tree: &[Token]) -> Vec<Import> {
    let mut path = prefix.to_owned();
    for token in tree {
        match (token.kind, token.text) {
            (Kind::Group(_), _) => {
                let branches = token.children.split(|token| token.text == ",");
                return branches.flat_map(|branch| leaves(&path, branch)).collect();
            }
            (_, "as") => path.push_str(" as "),
            (_, "self") if path.ends_with("::") => path.truncate(path.len() - 2),
            (_, text) => path.push_str(text),
        }
    }
    let name = path.rsplit([':', ' ']).next().unwrap_or_default().to_owned();
    if tree.is_empty() { Vec::new() } else { vec![Import { name, path }] }
}
