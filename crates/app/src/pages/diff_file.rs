//! What a patch says about one file, beside its lines.

use std::hash::{DefaultHasher, Hash, Hasher};

const LINK_MODE: &str = " 120000";
const SUBMODULE_MODE: &str = " 160000";

#[derive(Default)]
pub struct FileFacts {
    pub path: String,
    /// Where it was before a rename.
    pub old_path: Option<String>,
    pub added: usize,
    pub removed: usize,
    /// Git's words for what is not in the lines: `new file`, `Binary files differ`.
    headers: Vec<String>,
    /// How many lines end in LF, and in CRLF.
    endings: [usize; 2],
    /// Of the old and the new lines, without their endings.
    texts: [DefaultHasher; 2],
}

impl FileFacts {
    pub fn new(first_line: &str) -> Self {
        Self { path: path_in(first_line), ..Self::default() }
    }

    pub fn read_header(&mut self, line: &str) {
        if let Some(path) = line.strip_prefix("rename to ") {
            self.path = unquoted(path);
        } else if let Some(path) = line.strip_prefix("rename from ") {
            self.old_path = Some(unquoted(path));
            self.headers.push(format!("renamed from {}", unquoted(path)));
        } else if line.starts_with("new mode") {
            self.headers.push(line.into());
        } else {
            let known = [
                ("new file", "", "new"),
                ("deleted file", "", "deleted"),
                ("Binary ", "", "binary"),
                ("new file", LINK_MODE, "symbolic link"),
                ("deleted file", LINK_MODE, "symbolic link"),
                ("index ", LINK_MODE, "symbolic link"),
                ("index ", SUBMODULE_MODE, "submodule"),
            ];
            let found = known.iter().filter(|it| line.starts_with(it.0) && line.ends_with(it.1));
            self.headers.extend(found.map(|(.., remark)| (*remark).to_owned()));
        }
    }

    /// `sides` says whether the old and the new file have the line.
    pub fn count(&mut self, text: &str, sides: [bool; 2], ending: Option<Ending>) {
        self.removed += usize::from(sides == [true, false]);
        self.added += usize::from(sides == [false, true]);
        ending.into_iter().for_each(|ending| self.endings[ending as usize] += 1);
        let hashers = self.texts.iter_mut().zip(sides).filter(|(_, has_it)| *has_it);
        hashers.for_each(|(hasher, _)| text.hash(hasher));
    }

    pub fn has_both_endings(&self) -> bool {
        !self.endings.contains(&0)
    }

    pub fn remarks(&self) -> impl Iterator<Item = &str> {
        let endings = match self.endings {
            [_, 0] => None,
            [0, _] => Some("CRLF"),
            _ if self.texts[0].finish() == self.texts[1].finish() => Some("only line endings"),
            _ => Some("CRLF and LF"),
        };
        self.headers.iter().map(String::as_str).chain(endings)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Lf,
    CrLf,
}

impl Ending {
    /// Takes a line without its LF, and returns its text.
    pub fn split(line: &str) -> (&str, Self) {
        line.strip_suffix('\r').map_or((line, Self::Lf), |text| (text, Self::CrLf))
    }

    pub fn name(self) -> &'static str {
        if self == Self::Lf { "LF" } else { "CRLF" }
    }
}

/// From `--- PATH` or `diff --git a/PATH b/PATH`. A rename names its path again further down.
fn path_in(line: &str) -> String {
    let Some(both) = line.strip_prefix("diff --git ") else {
        return line.strip_prefix("--- ").unwrap_or(line).to_owned();
    };
    let second = unquoted(both[both.floor_char_boundary(both.len() / 2)..].trim_start());
    second.strip_prefix("b/").unwrap_or(&second).to_owned()
}

/// Git puts an unusual path in quotes, with bytes outside ASCII in octal.
fn unquoted(path: &str) -> String {
    let Some(mut rest) = path.strip_prefix('"').and_then(|path| path.strip_suffix('"')) else {
        return path.to_owned();
    };
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.as_bytes());
        let octal = escape.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok());
        let (byte, length) = match (octal, escape.as_bytes().first()) {
            (Some(byte), _) => (byte, 3),
            (None, Some(&byte @ (b'"' | b'\\'))) => (byte, 1),
            (None, _) => (b'\\', 0),
        };
        bytes.push(byte);
        rest = &escape[length..];
    }
    bytes.extend(rest.as_bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}
