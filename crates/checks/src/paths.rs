//! The parts of a path in a commit, where the root is the empty path.

pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// A file's name up to its first dot.
pub fn stem(path: &str) -> &str {
    name(path).split('.').next().unwrap_or_default()
}

/// The name under which a source file is imported.
pub fn module_name(path: &str) -> &str {
    if matches!(name(path), "mod.rs" | "__init__.py") { name(parent(path)) } else { stem(path) }
}

pub fn extension(path: &str) -> &str {
    name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// The folders that hold a path, from the nearest, without the root.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(parent(path)), |folder| Some(parent(folder)))
        .take_while(|folder| !folder.is_empty())
}

/// Whether a path is `folder` itself or lies in it.
pub fn is_within(path: &str, folder: &str) -> bool {
    path == folder || ancestors(path).any(|ancestor| ancestor == folder)
}

/// A path relative to a folder, or `None` if it leads out of the commit.
pub fn join(folder: &str, path: &str) -> Option<String> {
    if path.starts_with(['/', '~']) {
        return None;
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// Whether a word is in a list that is written with spaces between its entries.
pub fn is_in(word: &str, list: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}
