//! Splits arguments into options and operands, as `getopt` does.

use crate::shell::expand::Arg;
use crate::step::among;

pub(super) struct Options {
    given: Vec<(String, Option<Arg>)>,
    pub operands: Vec<Arg>,
}

impl Options {
    /// Options may stand anywhere. `valued` lists those that take a value.
    pub fn parse(args: &[Arg], valued: &str) -> Self {
        Self::read(args, valued, false)
    }

    /// The first operand ends the options, as it does for a program that starts another.
    pub fn leading(args: &[Arg], valued: &str) -> Self {
        Self::read(args, valued, true)
    }

    fn read(args: &[Arg], valued: &str, stop: bool) -> Self {
        let (mut given, mut operands) = (Vec::new(), Vec::new());
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let text = arg.text.as_str();
            if text == "--" {
                break;
            } else if !text.starts_with('-') || text == "-" {
                operands.push(arg.clone());
                if stop {
                    break;
                }
            } else if let Some((name, value)) =
                text.split_once('=').filter(|_| text.starts_with("--"))
            {
                given.push((name.to_owned(), Some(arg.with(value))));
            } else if text.starts_with("--") {
                let value = among(text, valued).then(|| args.next().cloned()).flatten();
                given.push((text.to_owned(), value));
            } else {
                for (index, letter) in text.char_indices().skip(1).take(64) {
                    let (name, attached) =
                        (format!("-{letter}"), &text[index + letter.len_utf8()..]);
                    if among(&name, valued) {
                        let value = if attached.is_empty() {
                            args.next().cloned()
                        } else {
                            Some(arg.with(attached))
                        };
                        given.push((name, value));
                        break;
                    }
                    given.push((name, None));
                }
            }
        }
        operands.extend(args.cloned());
        Self { given, operands }
    }

    pub fn has(&self, names: &str) -> bool {
        self.given.iter().any(|(name, _)| among(name, names))
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a Arg> {
        self.given
            .iter()
            .filter(|(name, _)| among(name, names))
            .filter_map(|(_, value)| value.as_ref())
    }

    /// The operands after the first `skipped`.
    pub fn after(&self, skipped: usize) -> &[Arg] {
        self.operands.get(skipped..).unwrap_or_default()
    }
}
