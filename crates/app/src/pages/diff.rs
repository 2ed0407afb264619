//! A patch as pages of numbered rows. However large it is, a page is small and nothing is left out.

use askama::Template;

/// A page ends at this many rows or bytes.
const PAGE_ROWS: usize = 1500;
const PAGE_BYTES: usize = 150_000;
/// A longer line goes on in the next row.
const ROW_BYTES: usize = 4000;
/// How many files the index names.
const INDEXED: usize = 300;

#[derive(Debug, Default)]
struct File {
    path: String,
    /// Git's words for what is not in the lines: `new file`, `Binary files differ`.
    remarks: Vec<String>,
    added: usize,
    removed: usize,
    first_page: usize,
    last_page: usize,
    /// Only those on the page that is shown.
    rows: Vec<Row>,
}

#[derive(Debug)]
struct Row {
    kind: &'static str,
    old: Option<usize>,
    new: Option<usize>,
    text: String,
}

/// One page of a patch.
#[derive(Template)]
#[template(path = "diff.html")]
pub struct DiffPage {
    files: Vec<File>,
    page: usize,
    pages: usize,
    /// The address of a page, less its number.
    address: String,
    /// The rows and bytes on the last page so far.
    filled: (usize, usize),
    is_excerpt: bool,
}

impl DiffPage {
    pub fn new(patch: &str, page: Option<usize>, address: String) -> Self {
        let page = page.unwrap_or(1).max(1);
        let mut sheet =
            Self { files: Vec::new(), page, pages: 1, address, filled: (0, 0), is_excerpt: false };
        // The next numbers, once the file's first hunk has begun.
        let mut numbers: Option<(usize, usize)> = None;
        for line in patch.split_terminator('\n') {
            if line.starts_with("diff --git ") || sheet.files.is_empty() {
                let (path, page) = (path_in(line), sheet.make_room(0, 4));
                let file = File { path, first_page: page, last_page: page, ..File::default() };
                sheet.files.push(file);
                numbers = None;
            } else if line.starts_with("@@ ") {
                let mut starts = line.split(' ').skip(1).map(|range| {
                    range.get(1..).and_then(|range| range.split(',').next()?.parse().ok())
                });
                let mut start = || starts.next().flatten().unwrap_or(0);
                numbers = Some((start(), start()));
                sheet.push("hunk", None, None, line);
            } else if let Some((old, new)) = &mut numbers {
                let next = |number: &mut usize| Some(std::mem::replace(number, *number + 1));
                match line.split_at_checked(1).unwrap_or((" ", line)) {
                    ("+", text) => sheet.push("added", None, next(new), text),
                    ("-", text) => sheet.push("removed", next(old), None, text),
                    (" ", text) => sheet.push("same", next(old), next(new), text),
                    _ => sheet.push("hunk", None, None, line),
                }
            } else if let Some(file) = sheet.files.last_mut() {
                file.read_header(line);
            }
        }
        // The patch may have shrunk under a reader.
        if page > sheet.pages { Self::new(patch, Some(sheet.pages), sheet.address) } else { sheet }
    }

    /// The first page alone and without links, for a patch that is shown beside another.
    pub fn excerpt(patch: &str) -> Self {
        Self { is_excerpt: true, ..Self::new(patch, None, String::new()) }
    }

    /// The page that has room for this much more.
    fn make_room(&mut self, bytes: usize, rows: usize) -> usize {
        if self.filled.0 >= PAGE_ROWS || self.filled.1 >= PAGE_BYTES {
            (self.pages, self.filled) = (self.pages + 1, (0, 0));
        }
        self.filled = (self.filled.0 + rows, self.filled.1 + bytes);
        self.pages
    }

    fn push(&mut self, kind: &'static str, old: Option<usize>, new: Option<usize>, line: &str) {
        let (mut numbers, mut rest) = ((old, new), Some(line));
        while let Some(line) = rest {
            let (text, more) = line.split_at(line.floor_char_boundary(ROW_BYTES));
            rest = Some(more).filter(|more| !more.is_empty());
            let page = self.make_room(text.len(), 1);
            let Some(file) = self.files.last_mut() else { return };
            let (old, new) = std::mem::take(&mut numbers);
            file.added += usize::from(old.is_none() && new.is_some());
            file.removed += usize::from(old.is_some() && new.is_none());
            file.last_page = page;
            if page == self.page {
                file.rows.push(Row { kind, old, new, text: text.to_owned() });
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    fn shows(&self, file: &File) -> bool {
        (file.first_page..=file.last_page).contains(&self.page)
    }

    fn totals(&self) -> (usize, usize) {
        self.files.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed))
    }
}

impl File {
    fn read_header(&mut self, line: &str) {
        if let Some(path) = line.strip_prefix("rename to ") {
            self.path = unquoted(path);
        } else if let Some(path) = line.strip_prefix("rename from ") {
            self.remarks.push(format!("renamed from {}", unquoted(path)));
        } else if line.starts_with("new mode") {
            self.remarks.push(line.into());
        } else {
            let known = [("new file", "new"), ("deleted file", "deleted"), ("Binary ", "binary")];
            let remark = known.iter().find(|(start, _)| line.starts_with(start));
            self.remarks.extend(remark.map(|(_, remark)| (*remark).to_owned()));
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_that_look_like_headers_stay_lines_and_quoted_paths_are_read() {
        let patch = "diff --git \"a/\\303\\251 \\\".md\" \"b/\\303\\251 \\\".md\"\n--- x\n+++ x\n\
                     @@ -7,2 +9 @@\n--- a\n+++ b\n same\n\
                     diff --git a/old b/a b\nrename from old\nrename to a b\n";
        let sheet = DiffPage::new(patch, None, String::new());
        let files: Vec<_> = sheet.files.iter().map(|f| (&*f.path, f.added, f.removed)).collect();
        assert_eq!(files, [("é \".md", 1, 1), ("a b", 0, 0)]);
        let rows: Vec<_> =
            sheet.files[0].rows[1..].iter().map(|r| (r.old, r.new, &*r.text)).collect();
        assert_eq!(
            rows,
            [(Some(7), None, "-- a"), (None, Some(9), "++ b"), (Some(8), Some(10), "same")]
        );
    }

    #[test]
    fn the_pages_of_one_long_line_add_up_to_it() {
        let line = "aé".repeat(150_000);
        let patch = format!("--- f\n+++ f\n@@ -0,0 +1 @@\n+{line}\n");
        let page = |number| DiffPage::new(&patch, Some(number), String::new());
        let rows = (1..=page(1).pages).flat_map(|number| page(number).files.remove(0).rows);
        assert_eq!(rows.skip(1).map(|row| row.text).collect::<String>(), line);
        assert_eq!((page(99).page, page(1).totals()), (3, (1, 0)));
    }
}
