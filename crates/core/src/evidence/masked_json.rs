//! Masking every text in a JSON document, so that a new event or field needs no code of its own.

use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::secrets::Secrets;

/// The fields that hold a command line.
const COMMANDS: [&str; 3] = ["command", "until", "subject"];

/// The fields that say what or where something is. Masked, they would name something else.
const IDENTIFIERS: &str = "type kind change how answer finding level state mode format id call task \
    task_id conversation resume_at commit base bases persons_base content_after from to branch key \
    project root git_dir workdir checkout folder cwd path tree tests_from";

impl Secrets {
    /// Masks a document's strings, and learns from its commands. All other bytes stay as they are.
    pub fn mask_json(&mut self, json: &str) -> String {
        let texts = texts(json);
        let commands = texts.iter().filter(|text| text.is_command);
        commands.for_each(|command| self.learn(&command.value));
        replace(json, texts, |text| {
            let mask = if text.is_command { Self::mask_command } else { Self::mask_prose };
            mask(self, &text.value)
        })
    }

    /// Masks only the known values in a document's strings, and no shapes.
    pub fn mask_known_in_json(&self, json: String) -> String {
        if self.is_empty() {
            return json;
        }
        replace(&json, texts(&json), |text| self.mask_known(&text.value))
    }

    /// A copy of `value` with its texts masked.
    pub fn masked<T: Serialize + DeserializeOwned>(&self, value: &T) -> serde_json::Result<T> {
        serde_json::from_str(&self.clone().mask_json(&serde_json::to_string(value)?))
    }
}

fn replace(json: &str, texts: Vec<Text>, mask: impl Fn(&Text) -> String) -> String {
    let (mut masked, mut done) = (String::new(), 0);
    for text in texts {
        let shown = mask(&text);
        if shown != text.value {
            masked += &json[done..text.range.start];
            masked += &serde_json::Value::String(shown).to_string();
            done = text.range.end;
        }
    }
    masked + &json[done..]
}

pub(super) struct Text {
    /// Its place in the document, with the quotes.
    range: Range<usize>,
    pub value: String,
    is_command: bool,
}

/// The document's strings, other than field names and identifiers.
pub(super) fn texts(json: &str) -> Vec<Text> {
    let (mut texts, mut field, mut at) = (Vec::new(), String::new(), 0);
    while let Some(start) = json[at..].find('"').map(|offset| at + offset) {
        let mut strings = serde_json::Deserializer::from_str(&json[start..]).into_iter::<String>();
        let Some(Ok(value)) = strings.next() else { break };
        at = start + strings.byte_offset();
        // `content` is the id of a working copy's files, or the text that a call would write.
        let is_hash = || field == "content" && value.bytes().all(|byte| byte.is_ascii_hexdigit());
        if json[at..].trim_start().starts_with(':') {
            field = value;
        } else if !IDENTIFIERS.split(' ').any(|name| name == field) && !is_hash() {
            texts.push(Text { range: start..at, value, is_command: COMMANDS.contains(&&*field) });
        }
    }
    texts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::Environment;

    #[test]
    fn texts_are_masked_and_identifiers_and_order_stay() {
        let mut env = Environment::default();
        env.set("CACHE_KEY", "0123abcd");
        let json = r#"{"z":["said \"k3y-k3y\"\n0123abcd"],"commit":"0123abcd","until":"A_TOKEN=k3y-k3y t","n":1}"#;
        assert_eq!(
            Secrets::of(&env).mask_json(json),
            r#"{"z":["said \"[masked]\"\n[masked]"],"commit":"0123abcd","until":"A_TOKEN=[masked] t","n":1}"#
        );
    }
}
