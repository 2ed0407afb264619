//! Splits arguments into options and operands, as `getopt` does.

use crate::shell::expand::Arg;
use crate::words::in_list;

pub(super) struct Options {
    given: Vec<(String, Option<Arg>)>,
    pub operands: Vec<Arg>,
}

impl Options {
    /// Parses options in any position. `with_value` lists those that take a value.
    pub fn parse(args: &[Arg], with_value: &str) -> Self {
        Self::read(args, with_value, false)
    }

    /// Parses options up to the first operand, as a program that starts another does.
    pub fn leading(args: &[Arg], with_value: &str) -> Self {
        Self::read(args, with_value, true)
    }

    fn read(args: &[Arg], with_value: &str, stop: bool) -> Self {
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
                let value = in_list(text, with_value).then(|| args.next().cloned()).flatten();
                given.push((text.to_owned(), value));
            } else {
                for (index, letter) in text.char_indices().skip(1).take(64) {
                    let (name, attached) =
                        (format!("-{letter}"), &text[index + letter.len_utf8()..]);
                    if in_list(&name, with_value) {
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
        self.given.iter().any(|(name, _)| in_list(name, names))
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a Arg> {
        self.given
            .iter()
            .filter(|(name, _)| in_list(name, names))
            .filter_map(|(_, value)| value.as_ref())
    }

    /// Returns the operands after the first `skipped`.
    pub fn after(&self, skipped: usize) -> &[Arg] {
        self.operands.get(skipped..).unwrap_or_default()
    }
}
