//! Lists of paths in messages.

use baton_core::text;

/// How many paths a message names.
const NAMED: usize = 10;

/// The first few of these paths, on one line.
pub fn list_paths(paths: &[String]) -> String {
    let named: Vec<_> = paths.iter().take(NAMED).map(|path| text::one_line(path)).collect();
    match paths.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
