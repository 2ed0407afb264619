//! A patch as pages of numbered rows. However large it is, a page is small and nothing is left out.

use std::collections::BTreeSet;

use askama::Template;

use super::diff_file::{Ending, FileFacts};
use crate::syntax::{TokenKind, Tokenizer};

/// A page ends at this many rows or bytes.
const PAGE_ROWS: usize = 1500;
const PAGE_BYTES: usize = 150_000;
/// A longer line goes on in the next row.
const ROW_BYTES: usize = 4000;
/// How many files the index names on each side of the page's first.
const INDEXED: usize = 400;

struct File {
    facts: FileFacts,
    first_page: usize,
    last_page: usize,
    /// Only those on the page that is shown.
    rows: Vec<Row>,
}

struct Row {
    kind: &'static str,
    old: Option<usize>,
    new: Option<usize>,
    tokens: Vec<(TokenKind, String)>,
    /// Only for the last row of a line that was added or removed.
    ending: Option<Ending>,
}

/// Where the reading of a hunk stands, in the old file and in the new.
struct Hunk {
    numbers: [usize; 2],
    tokenizers: [Tokenizer; 2],
}

/// One page of a patch.
#[derive(Default, Template)]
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
    /// For a run's changes, which take comments: the files that decide its check.
    deciding: Option<BTreeSet<String>>,
}

impl DiffPage {
    pub fn new(patch: &str, page: Option<usize>, address: String) -> Self {
        let page = page.unwrap_or(1).max(1);
        let mut sheet = Self { page, pages: 1, address, ..Self::default() };
        let (mut lines, mut hunk) = (patch.split_terminator('\n').peekable(), None);
        while let Some(line) = lines.next() {
            if line.starts_with("diff --git ") || sheet.files.is_empty() {
                let (facts, page) = (FileFacts::new(line), sheet.make_room(0, 4));
                sheet.files.push(File { facts, first_page: page, last_page: page, rows: vec![] });
                hunk = None;
            } else if line.starts_with("@@ ") {
                hunk = sheet.files.last().map(|file| Hunk::new(line, &file.facts.path));
                sheet.push_remark(line);
            } else if let Some(hunk) = &mut hunk {
                // Git follows a line that has no ending with a remark.
                sheet.read_line(line, !lines.peek().is_some_and(|it| it.starts_with('\\')), hunk);
            } else if let Some(file) = sheet.files.last_mut() {
                file.facts.read_header(line);
            }
        }
        // The patch may have shrunk under a reader.
        if page > sheet.pages { Self::new(patch, Some(sheet.pages), sheet.address) } else { sheet }
    }

    /// The first page alone and without links, for a patch that is shown beside another.
    pub fn excerpt(patch: &str) -> Self {
        Self { is_excerpt: true, ..Self::new(patch, None, String::new()) }
    }

    pub fn for_review(self, deciding: BTreeSet<String>) -> Self {
        Self { deciding: Some(deciding), ..self }
    }

    /// The page that has room for this much more.
    fn make_room(&mut self, bytes: usize, rows: usize) -> usize {
        if self.filled.0 >= PAGE_ROWS || self.filled.1 >= PAGE_BYTES {
            (self.pages, self.filled) = (self.pages + 1, (0, 0));
        }
        self.filled = (self.filled.0 + rows, self.filled.1 + bytes);
        self.pages
    }

    fn read_line(&mut self, line: &str, has_ending: bool, hunk: &mut Hunk) {
        let (kind, sides, text) = match line.split_at_checked(1).unwrap_or((" ", line)) {
            ("+", text) => ("added", [false, true], text),
            ("-", text) => ("removed", [true, false], text),
            (" ", text) => ("same", [true, true], text),
            _ => return self.push_remark(line),
        };
        let split = has_ending.then(|| Ending::split(text));
        let (text, ending) = split.map_or((text, None), |(text, ending)| (text, Some(ending)));
        if let Some(file) = self.files.last_mut() {
            file.facts.count(text, sides, ending);
        }
        let [old, new] = [0, 1].map(|side| sides[side].then(|| hunk.next_number(side)));
        let row =
            Row { kind, old, new, tokens: Vec::new(), ending: ending.filter(|_| kind != "same") };
        self.push(row, text, |text| hunk.tokens(sides, text));
    }

    fn push_remark(&mut self, line: &str) {
        let row = Row { kind: "hunk", old: None, new: None, tokens: Vec::new(), ending: None };
        self.push(row, Ending::split(line).0, |text| vec![(TokenKind::Plain, text.into())]);
    }

    fn push(
        &mut self,
        mut row: Row,
        line: &str,
        mut tokens: impl FnMut(&str) -> Vec<(TokenKind, String)>,
    ) {
        let mut rest = Some(line);
        while let Some(line) = rest {
            let (text, more) = line.split_at(line.floor_char_boundary(ROW_BYTES));
            rest = Some(more).filter(|more| !more.is_empty());
            let page = self.make_room(text.len(), 1);
            let Some(file) = self.files.last_mut() else { return };
            let (old, new) = (row.old.take(), row.new.take());
            file.last_page = page;
            if page == self.page {
                let ending = row.ending.filter(|_| rest.is_none());
                file.rows.push(Row { kind: row.kind, old, new, tokens: tokens(text), ending });
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    fn shows(&self, file: &File) -> bool {
        (file.first_page..=file.last_page).contains(&self.page)
    }

    fn has_index(&self) -> bool {
        self.deciding.is_some() || self.files.len() > 1 && !self.is_excerpt
    }

    /// The files that the index names, each with its number.
    fn indexed(&self) -> Vec<(usize, &File)> {
        let first = self.files.iter().position(|file| self.shows(file)).unwrap_or(0);
        (1..).zip(&self.files).skip(first.saturating_sub(INDEXED)).take(2 * INDEXED).collect()
    }

    fn decides_check(&self, file: &File) -> bool {
        let Some(deciding) = &self.deciding else { return false };
        [&file.facts.path].into_iter().chain(&file.facts.old_path).any(|it| deciding.contains(it))
    }

    fn totals(&self) -> (usize, usize) {
        let add = |sum: (usize, usize), File { facts, .. }: &File| {
            (sum.0 + facts.added, sum.1 + facts.removed)
        };
        self.files.iter().fold((0, 0), add)
    }
}

impl Hunk {
    fn new(header: &str, path: &str) -> Self {
        let mut starts = header
            .split(' ')
            .skip(1)
            .map(|range| range.get(1..).and_then(|range| range.split(',').next()?.parse().ok()));
        let mut start = || starts.next().flatten().unwrap_or(0);
        Self { numbers: [start(), start()], tokenizers: [Tokenizer::for_file(path); 2] }
    }

    fn next_number(&mut self, side: usize) -> usize {
        self.numbers[side] += 1;
        self.numbers[side] - 1
    }

    /// A line that both files have goes through both tokenizers, and looks as in the new file.
    fn tokens(&mut self, sides: [bool; 2], text: &str) -> Vec<(TokenKind, String)> {
        let tokenizers = self.tokenizers.iter_mut().zip(sides).filter(|(_, has_it)| *has_it);
        tokenizers.fold(Vec::new(), |_, (tokenizer, _)| tokenizer.line(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(row: &Row) -> String {
        row.tokens.iter().map(|(_, text)| &**text).collect()
    }

    #[test]
    fn lines_that_look_like_headers_stay_lines_and_quoted_paths_are_read() {
        let patch = "diff --git \"a/\\303\\251 \\\".md\" \"b/\\303\\251 \\\".md\"\n--- x\n+++ x\n\
                     @@ -7,2 +9 @@\n--- a\n+++ b\n same\n\
                     diff --git a/old b/a b\nrename from old\nrename to a b\n";
        let sheet = DiffPage::new(patch, None, String::new());
        let files = sheet.files.iter().map(|file| &file.facts);
        let files: Vec<_> = files.map(|f| (&*f.path, f.added, f.removed)).collect();
        assert_eq!(files, [("é \".md", 1, 1), ("a b", 0, 0)]);
        let rows = &sheet.files[0].rows[1..];
        assert_eq!(rows.iter().map(text).collect::<Vec<_>>(), ["-- a", "++ b", "same"]);
        let numbers: Vec<_> = rows.iter().map(|row| (row.old, row.new)).collect();
        assert_eq!(numbers, [(Some(7), None), (None, Some(9)), (Some(8), Some(10))]);
    }

    #[test]
    fn the_pages_of_one_long_line_add_up_to_it() {
        let line = "aé".repeat(150_000);
        let patch = format!("--- f\n+++ f\n@@ -0,0 +1 @@\n+{line}\n");
        let page = |number| DiffPage::new(&patch, Some(number), String::new());
        let rows = (1..=page(1).pages).flat_map(|number| page(number).files.remove(0).rows);
        assert_eq!(rows.skip(1).map(|row| text(&row)).collect::<String>(), line);
        assert_eq!((page(99).page, page(1).totals()), (3, (1, 0)));
    }

    #[test]
    fn line_endings_are_named_and_never_shown_as_text() {
        let cases = [
            ("-a\n+b\n", None, false),
            ("-a\r\n+b\r\n c\n\\ No newline at end of file\n", Some("CRLF"), false),
            ("-a\r\n+a\n", Some("only line endings"), true),
            (" a\r\n+b\n", Some("CRLF and LF"), true),
        ];
        for (lines, remark, has_marks) in cases {
            let sheet = DiffPage::excerpt(&format!("--- f\n+++ f\n@@ -1 +1 @@\n{lines}"));
            let page = sheet.to_string();
            assert_eq!(sheet.files[0].facts.remarks().next(), remark, "{lines:?}");
            assert_eq!((page.contains("data-ending"), page.contains("\\r")), (has_marks, false));
        }
        let inside = DiffPage::excerpt("--- f\n+++ f\n@@ -1 +1 @@\n+a\rb\r\n");
        assert!(inside.to_string().contains("a\\rb<"));
    }
}
