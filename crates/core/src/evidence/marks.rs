//! Marking the secrets in a run's event that only its keeper's environment gives away.
//!
//! That environment is never stored, and a reader has another. So the first event with such a value
//! names it in a last field, which holds no text that the event does not hold already.

use std::borrow::Cow;

use super::masked_json::texts;
use super::secrets::Secrets;

const FIELD: &str = r#","env_secrets":"#;

impl Secrets {
    /// Marks those values of `env` in an event's body that are not known yet, and remembers them.
    pub fn mark(&mut self, body: &mut String, env: &Self) {
        if env.is_empty() {
            return;
        }
        let mut new = Vec::new();
        for text in texts(body) {
            let found = env.known_in(&text.value).map(|range| &text.value[range]);
            let found = env.escaped_in(&text.value).chain(found);
            new.extend(found.filter(|value| self.add(value)).map(str::to_owned));
        }
        if !new.is_empty() && body.ends_with('}') {
            body.insert_str(body.len() - 1, &format!("{FIELD}{}", serde_json::Value::from(new)));
        }
    }

    /// Remembers the values that are marked in an event's body, and returns it without the marks.
    pub fn take_marks<'a>(&mut self, body: &'a str) -> Cow<'a, str> {
        let marked = || {
            let (event, marks) =
                body.strip_suffix('}').filter(|rest| rest.ends_with(']'))?.rsplit_once(FIELD)?;
            Some((event, serde_json::from_str::<Vec<String>>(marks).ok()?))
        };
        let Some((event, values)) = marked() else { return body.into() };
        for value in &values {
            self.add(value);
        }
        format!("{event}}}").into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::Environment;

    #[test]
    fn a_reader_learns_what_the_event_holds_and_no_more() {
        let mut env = Environment::default();
        env.set("A_TOKEN", "wh\"ole-0123");
        env.set("B_TOKEN", "cut-0123456789");
        env.set("C_TOKEN", "unused-0123");
        env.set("DB_PASSWORD", "postgres");
        let (env, mut writer) = (Secrets::of(&env), Secrets::default());
        let event = r#"{"text":"wh\"ole-0123 postgres cut-0123…","files":["a"]}"#;
        let (mut first, mut second) = (event.to_owned(), event.to_owned());
        writer.mark(&mut first, &env);
        writer.mark(&mut second, &env);
        assert!(first.ends_with(r#","env_secrets":["wh\"ole-0123","cut-0123"]}"#), "{first}");
        assert_eq!(second, event);

        let mut reader = Secrets::default();
        assert_eq!(reader.take_marks(&second), event);
        assert!(reader.is_empty());
        assert_eq!(reader.take_marks(&first), event);
        assert_eq!(
            reader.mask_json(event),
            r#"{"text":"[masked] postgres [masked]…","files":["a"]}"#
        );
    }
}
