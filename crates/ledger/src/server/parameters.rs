//! libpq's two ways to write a connection's parameters: a URL, and `keyword=value` pairs.
//!
//! No error here quotes a value, since a misplaced character can make a password part of any.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

use crate::Error;

pub const FORM: &str = "write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE";

/// Each is taken out as it is read, so that none can be overlooked. The last of a name counts.
#[derive(Default)]
pub struct Parameters {
    values: BTreeMap<String, Vec<u8>>,
    /// An unknown name may be a piece of a password that lacks its quotes or escapes.
    hides_names: bool,
}

impl Parameters {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let text = text.trim_start_matches('\u{feff}').trim();
        let mut parameters = Self::default();
        match ["postgres://", "postgresql://"].iter().find_map(|it| text.strip_prefix(it)) {
            Some(rest) => parameters.read_url(rest)?,
            None => parameters.read_pairs(text)?,
        }
        if parameters.values.values().any(|value| value.contains(&0)) {
            return Err(invalid("it holds a NUL character", "remove the %00"));
        }
        Ok(parameters)
    }

    fn read_url(&mut self, rest: &str) -> Result<(), Error> {
        let is_in_query =
            |before: &str| before.split_once('?').is_some_and(|(_, query)| query.contains('='));
        let split = rest.split_once('@').filter(|(before, _)| !is_in_query(before));
        let (login, place) = split.unwrap_or(("", rest));
        let (place, query) = place.split_once('?').unwrap_or((place, ""));
        // It would make part of a password pass for a host, which messages name.
        if place.contains('@') {
            let fix = "in a password or a name, write @ as %40";
            return Err(invalid("it is unclear which @ comes before the host", fix));
        }
        self.hides_names = query.contains('@') || query.contains("password=");
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (servers, database) = place.split_once('/').unwrap_or((place, ""));
        let (hosts, ports): (Vec<_>, Vec<_>) =
            servers.split(',').map(host_and_port).collect::<Result<_, _>>()?;
        let (host, port) = (hosts.join(","), ports.join(","));
        let parts = [user, password, &host, &port, database];
        for (name, value) in ["user", "password", "host", "port", "dbname"].into_iter().zip(parts) {
            if !value.is_empty() {
                self.set(name, percent_decode_str(value).collect());
            }
        }
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let fix = "write each as NAME=VALUE, and a & in a value as %26";
            let (name, value) =
                pair.split_once('=').ok_or_else(|| invalid("a parameter has no value", fix))?;
            match (&*percent_decode_str(name).decode_utf8_lossy(), value) {
                // JDBC's spelling.
                ("ssl", "true") => self.set("sslmode", b"require".into()),
                (name, value) => self.set(name, percent_decode_str(value).collect()),
            }
        }
        Ok(())
    }

    fn read_pairs(&mut self, mut rest: &str) -> Result<(), Error> {
        while !rest.is_empty() {
            let pair = rest.split_once('=').map(|(name, value)| (name.trim_end(), value));
            let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
            let Some((name, after)) = pair.filter(|(name, _)| is_name(name)) else {
                return Err(invalid("it is neither a postgres:// URL nor NAME=VALUE pairs", FORM));
            };
            let (value, after) = pair_value(after.trim_start())?;
            self.hides_names |= name.ends_with("password");
            self.set(name, value.into_bytes());
            rest = after.trim_start();
        }
        Ok(())
    }

    fn set(&mut self, name: &str, value: Vec<u8>) {
        let (name, value) = match name {
            "requiressl" if value.starts_with(b"1") => ("sslmode", b"require".into()),
            "requiressl" => ("sslmode", b"prefer".into()),
            // The driver's name for it, which earlier releases took.
            "keepalives_retries" => ("keepalives_count", value),
            _ => (name, value),
        };
        self.values.insert(name.into(), value);
    }

    /// Adds those of `defaults` that are not set yet.
    pub fn fill(&mut self, defaults: impl IntoIterator<Item = (String, String)>) {
        let given = std::mem::take(&mut self.values);
        defaults.into_iter().for_each(|(name, value)| self.set(&name, value.into_bytes()));
        self.values.extend(given);
    }

    /// An empty value counts as none.
    pub fn bytes(&mut self, name: &str) -> Option<Vec<u8>> {
        self.values.remove(name).filter(|value| !value.is_empty())
    }

    pub fn text(&mut self, name: &str) -> Option<String> {
        self.bytes(name).map(|value| String::from_utf8_lossy(&value).into_owned())
    }

    pub fn list(&mut self, name: &str) -> Vec<String> {
        self.text(name).iter().flat_map(|list| list.split(',')).map(Into::into).collect()
    }

    pub fn number(&mut self, name: &str) -> Result<Option<i32>, Error> {
        let malformed = |_| invalid(format!("its {name} is no whole number"), "write one, like 10");
        self.text(name).map(|text| text.trim().parse().map_err(malformed)).transpose()
    }

    /// An empty value is refused, or a script's unset variable would turn a protection off.
    pub fn choice<T: Copy>(&mut self, name: &str, all: &[(&str, T)]) -> Result<Option<T>, Error> {
        let Some(value) = self.values.remove(name) else { return Ok(None) };
        let found = all.iter().find(|(word, _)| word.as_bytes().eq_ignore_ascii_case(&value));
        found.map(|(_, chosen)| Some(*chosen)).ok_or_else(|| {
            let words: Vec<_> = all.iter().map(|(word, _)| *word).collect();
            invalid(format!("its {name} is unknown"), format!("use one of {}", words.join(", ")))
        })
    }

    /// Fails if a parameter is left that nothing has read.
    pub fn finish(self) -> Result<(), Error> {
        let fix = "correct or remove it; Baton takes libpq's parameters";
        match self.values.keys().next() {
            None => Ok(()),
            Some(_) if self.hides_names => Err(invalid("one of its parameters is unknown", fix)),
            Some(name) => {
                let name = baton_core::text::gist(name, 40);
                Err(invalid(format!("its parameter `{name}` is unknown"), fix))
            }
        }
    }
}

fn host_and_port(server: &str) -> Result<(&str, &str), Error> {
    let Some(bracketed) = server.strip_prefix('[') else {
        return Ok(server.split_once(':').unwrap_or((server, "")));
    };
    match bracketed.split_once(']') {
        Some((host, "")) => Ok((host, "")),
        Some((host, after)) if after.starts_with(':') => Ok((host, &after[1..])),
        _ => Err(invalid("its IPv6 address is malformed", "write it as [::1]:5432")),
    }
}

/// A value that ends at a space, or is in single quotes, and the text after it.
fn pair_value(text: &str) -> Result<(String, &str), Error> {
    let is_quoted = text.starts_with('\'');
    let mut chars = text[usize::from(is_quoted)..].chars();
    let mut value = String::new();
    loop {
        match chars.next() {
            None if is_quoted => return Err(invalid("a quote is not closed", "add the last '")),
            None => break,
            Some('\'') if is_quoted => break,
            Some(space) if space.is_ascii_whitespace() && !is_quoted => break,
            Some('\\') => value.extend(chars.next()),
            Some(other) => value.push(other),
        }
    }
    Ok((value, chars.as_str()))
}

pub fn invalid(problem: impl Into<String>, fix: impl Into<String>) -> Error {
    Error::Url { problem: problem.into(), fix: fix.into() }
}
