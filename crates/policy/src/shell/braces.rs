//! Brace expansion.

use super::syntax::{CLOSE, COMMA, OPEN};
use super::walker::Walker;
use crate::words::UNKNOWN;

impl Walker<'_, '_> {
    pub fn braces(&mut self, word: &str) -> Vec<String> {
        let (mut pending, mut words) = (vec![word.to_owned()], Vec::new());
        while let Some(text) = pending.pop().filter(|text| self.spend_on(text)) {
            let Some(marks) = first_list(&text) else {
                words.push(text);
                continue;
            };
            let (before, after) = (&text[..marks[0]], &text[marks[marks.len() - 1] + 1..]);
            for pair in marks.windows(2).rev() {
                if !self.spend_on(&text) {
                    return words;
                }
                let item = &text[pair[0] + 1..pair[1]];
                let item = range_item(item).filter(|_| marks.len() == 2).unwrap_or(item.to_owned());
                pending.push(format!("{before}{item}{after}"));
            }
        }
        words
    }
}

/// Returns the text that stands for all of a range such as `1..9`, or `None` if this is no range.
fn range_item(list: &str) -> Option<String> {
    let (first, _) = list.get(..64).unwrap_or(list).split_once("..")?;
    match first.parse::<i64>() {
        Ok(_) => Some(first.to_owned()),
        Err(_) => (first.len() == 1).then(|| UNKNOWN.into()),
    }
}

/// Returns the positions of the braces and the commas of the outermost first list or range.
fn first_list(text: &str) -> Option<Vec<usize>> {
    let (mut open, mut first) = (Vec::<Vec<usize>>::new(), None::<Vec<usize>>);
    for (at, c) in text.char_indices() {
        match c {
            OPEN => open.push(vec![at]),
            COMMA if let Some(marks) = open.last_mut() => marks.push(at),
            CLOSE if let Some(mut marks) = open.pop() => {
                let expands = marks.len() > 1 || range_item(&text[marks[0] + 1..at]).is_some();
                marks.push(at);
                if expands && first.as_ref().is_none_or(|first| marks[0] < first[0]) {
                    first = Some(marks);
                }
                if open.is_empty() && first.is_some() {
                    break;
                }
            }
            _ => {}
        }
    }
    first
}
