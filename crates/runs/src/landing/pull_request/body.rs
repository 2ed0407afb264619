//! Baton's part of a description, between the repository's template and what people write there.

use std::collections::BTreeSet;
use std::path::Path;

use baton_core::ids::CommitId;
use baton_core::record::Digest;
use baton_workspace::Workspace;

const BEGIN: &str = "<!-- baton:begin -->";
const END: &str = "<!-- baton:end -->";

/// Where forges look for a template, in their order.
const TEMPLATE_FOLDERS: [&str; 4] = [".gitea", ".github", "", "docs"];
const TEMPLATE_NAMES: [&str; 3] =
    ["pull_request_template.md", "pull_request_template.txt", "pull_request_template"];
const TEMPLATE_LIMIT: u64 = 20_000;
/// A template's heading with one of these words asks what the change is.
const SUMMARY_WORDS: [&str; 4] = ["summary", "description", "what", "changes"];

pub(super) fn template(here: &Workspace, base: &CommitId) -> baton_workspace::Result<String> {
    let files = here.files_of(&base.0)?;
    for folder in TEMPLATE_FOLDERS {
        let is_template = |path: &Path| {
            TEMPLATE_NAMES
                .iter()
                .any(|name| path.as_os_str().eq_ignore_ascii_case(Path::new(folder).join(name)))
        };
        if let Some((_, file)) = files.iter().find(|(path, _)| is_template(path)) {
            let bytes = here.read_entry(file, TEMPLATE_LIMIT)?.unwrap_or_default();
            return Ok(String::from_utf8_lossy(&bytes).into_owned());
        }
    }
    Ok(String::new())
}

/// A new description. The template stays whole, and no box in it is ticked.
pub(super) fn from_template(template: &str, part: &str) -> String {
    let mut lines: Vec<_> = template.trim_start_matches('\u{feff}').trim().lines().collect();
    // Gitea's templates may begin with their own settings.
    if lines.first() == Some(&"---")
        && let Some(end) = lines[1..].iter().position(|line| *line == "---")
    {
        lines.drain(..end + 2);
    }
    let headings = headings(&lines);
    let asks =
        |at: &usize| SUMMARY_WORDS.iter().any(|word| lines[*at].to_lowercase().contains(word));
    let at = match headings.iter().position(asks) {
        Some(nth) => headings.get(nth + 1).copied().unwrap_or(lines.len()),
        None => 0,
    };
    join([&lines[..at].join("\n"), &marked(part), &lines[at..].join("\n")])
}

/// The numbers of the lines that begin a heading. Those in a comment or in code are none.
fn headings(lines: &[&str]) -> Vec<usize> {
    use pulldown_cmark::{Event, Parser, Tag};
    let text = lines.join("\n");
    let events = Parser::new(&text).into_offset_iter();
    let starts = events.filter(|(event, _)| matches!(event, Event::Start(Tag::Heading { .. })));
    starts.map(|(_, range)| text[..range.start].matches('\n').count()).collect()
}

/// `body` with a new part in place of the old. A line in that which is not among `written`, the
/// digests of Baton's own lines, is somebody else's, and moves below the new part.
pub(super) fn with_part(body: &str, part: &str, written: &BTreeSet<String>) -> String {
    let lines: Vec<_> = body.lines().collect();
    let begin = lines.iter().position(|line| line.trim_end() == BEGIN);
    let end =
        lines.iter().rposition(|line| line.trim_end() == END).filter(|end| begin < Some(*end));
    let (start, stop) = match (begin, end) {
        (None, None)
            if !lines
                .iter()
                .any(|line| line.starts_with("### ") && written.contains(&digest(line))) =>
        {
            (lines.len(), lines.len())
        }
        // With a marker gone, its old claims must still not stay.
        _ => (begin.unwrap_or(0), end.map_or(lines.len(), |end| end + 1)),
    };
    let is_theirs = |line: &&str| {
        ![BEGIN, END].contains(&line.trim_end())
            && (line.trim().is_empty() || !written.contains(&digest(line)))
    };
    let mut theirs: Vec<_> = lines[start..stop].iter().copied().filter(is_theirs).collect();
    theirs.dedup_by(|one, other| one.trim().is_empty() && other.trim().is_empty());
    join([&lines[..start].join("\n"), &marked(part), &theirs.join("\n"), &lines[stop..].join("\n")])
}

/// The digests of the part's lines that are not among `written` yet.
pub(super) fn new_lines(part: &str, written: &BTreeSet<String>) -> Vec<String> {
    let all: BTreeSet<_> = part.lines().map(digest).collect();
    all.difference(written).cloned().collect()
}

fn digest(line: &str) -> String {
    format!("{:.12}", Digest::of(line.trim_end()))
}

fn marked(part: &str) -> String {
    format!("{BEGIN}\n{}\n\n{END}", part.trim())
}

fn join<const N: usize>(parts: [&str; N]) -> String {
    let parts = parts.map(|part| part.trim_matches('\n').trim_end());
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn short(body: &str) -> String {
        body.replace(BEGIN, "[").replace(END, "]").replace("\n\n", "|")
    }

    #[test]
    fn the_part_goes_under_the_heading_that_asks_for_it_or_else_first() {
        let template = "\u{feff}---\r\nname: x\r\n---\r\n<!--\r\n# What\r\n-->\r\n## Description\r\nSay why.\r\n\r\n## Checks\r\n- [ ] Docs\r\n";
        assert_eq!(
            short(&from_template(template, "A")),
            "<!--\n# What\n-->\n## Description\nSay why.|[\nA|]|## Checks\n- [ ] Docs"
        );
        assert_eq!(short(&from_template("- [ ] Docs", "A")), "[\nA|]|- [ ] Docs");
        assert_eq!(short(&from_template("", "A")), "[\nA|]");
    }

    #[test]
    fn what_people_wrote_stays_wherever_they_put_it_and_old_claims_go() {
        let written = new_lines("### Proof\nold", &BTreeSet::new()).into_iter().collect();
        for (body, expected) in [
            (
                format!("above\r\n{BEGIN}\r\n### Proof\r\ninside\r\nold\r\n{END}\r\n- [x] below"),
                "above|[\nnew|]|inside|- [x] below",
            ),
            (format!("above\n{BEGIN}\n### Proof\nold\nbelow"), "above|[\nnew|]|below"),
            ("mine\n### Proof\nold".into(), "[\nnew|]|mine"),
            ("all mine".into(), "all mine|[\nnew|]"),
        ] {
            assert_eq!(short(&with_part(&body, "new", &written)), expected);
        }
    }

    #[test]
    fn the_same_part_changes_nothing() {
        let (part, none) = ("> a\n\nb", BTreeSet::new());
        let body = from_template("## Summary\n\n## Checks\n- [ ] Docs", part);
        assert_eq!(with_part(&body, part, &new_lines(part, &none).into_iter().collect()), body);
    }
}
