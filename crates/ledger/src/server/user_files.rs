//! libpq's files of named servers and of passwords.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::parameters::invalid;
use crate::Error;

/// The parameters in a service file's section `[name]`.
pub fn service(file: &Path, name: &str) -> Result<Vec<(String, String)>, Error> {
    let unusable = |problem: String| {
        let fix = "give the service a [section] there, with one NAME=VALUE on each line";
        invalid(format!("its service is to be in {}, {problem}", file.display()), fix)
    };
    let text = std::fs::read_to_string(file)
        .map_err(|error| unusable(format!("which can't be read: {error}")))?;
    let (mut lines, heading) = (lines(&text).map(str::trim), format!("[{name}]"));
    lines.find(|line| *line == heading).ok_or_else(|| unusable("which lacks it".into()))?;
    let pair = |line: &str| match line.split_once('=') {
        Some((name, value)) => Ok((name.trim().into(), value.trim().into())),
        None => Err(unusable("where it has a line without `=`".into())),
    };
    lines.take_while(|line| !line.starts_with('[')).map(pair).collect()
}

/// The password on the first line that matches `login`: a host, a port, a database and a user.
/// As in libpq, a file that others can read is not used.
pub fn password(file: &Path, login: [&str; 4]) -> Option<String> {
    file.metadata().ok().filter(|file| file.is_file() && file.permissions().mode() & 0o077 == 0)?;
    let text = std::fs::read_to_string(file).ok()?;
    let matches = |fields: &Vec<String>| {
        fields.iter().zip(login).all(|(field, wanted)| field == "*" || field == wanted)
    };
    lines(&text).map(fields).filter(matches).find_map(|fields| fields.into_iter().nth(4))
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.trim_start_matches('\u{feff}').lines();
    lines.filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'))
}

/// Splits at each colon that no backslash escapes.
fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut chars) = (Vec::new(), String::new(), line.chars());
    while let Some(next) = chars.next() {
        match next {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(chars.next().unwrap_or('\\')),
            other => field.push(other),
        }
    }
    fields.push(field);
    fields
}
