//! Each process's current folder, as `lsof` prints it.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const PLACES: [&str; 2] = ["/usr/sbin/lsof", "/usr/bin/lsof"];

/// The name and pid of each process whose current folder is `folder` or under it.
pub fn processes_in(folder: &Path) -> io::Result<Vec<(String, i32)>> {
    let program = PLACES.into_iter().find(|place| Path::new(place).exists());
    let mut command = Command::new(program.ok_or(io::Error::other("`lsof` is not installed"))?);
    command.args(["-w", "-n", "-P", "-d", "cwd", "-F", "pcn"]);
    command.env_clear().env("LC_ALL", "C").current_dir("/").stdin(Stdio::null());
    // It exits with 1 if it may not look at some process.
    let output = command.output()?;
    // It prints real paths, and on macOS /tmp and /var are links.
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let (mut found, mut name, mut pid) = (Vec::new(), "", 0);
    let text = String::from_utf8_lossy(&output.stdout);
    for line in text.lines() {
        match line.split_at_checked(1) {
            Some(("p", number)) => pid = number.parse().unwrap_or_default(),
            Some(("c", program)) => name = program,
            Some(("n", path)) if unescape(path).starts_with(&folder) => {
                found.push((name.to_owned(), pid));
            }
            _ => {}
        }
    }
    Ok(found)
}

fn unescape(printed: &str) -> PathBuf {
    let (mut bytes, mut rest) = (Vec::new(), printed.as_bytes());
    let hex = |digits: [u8; 2]| u8::from_str_radix(str::from_utf8(&digits).ok()?, 16).ok();
    while let Some(&first) = rest.first() {
        let escaped = match *rest {
            [b'\\', b'x', high, low, ..] => hex([high, low]).map(|byte| (byte, 4)),
            [b'\\', b'\\', ..] => Some((b'\\', 2)),
            [b'\\', b'n', ..] => Some((b'\n', 2)),
            [b'\\', b'r', ..] => Some((b'\r', 2)),
            [b'\\', b't', ..] => Some((b'\t', 2)),
            _ => None,
        };
        let (byte, length) = escaped.unwrap_or((first, 1));
        bytes.push(byte);
        rest = &rest[length..];
    }
    OsString::from_vec(bytes).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_is_found_under_an_odd_folder_that_is_named_through_a_link() {
        let root = tempfile::tempdir().unwrap();
        let [real, link, other] = ["café #1\n", "link", "other"].map(|name| root.path().join(name));
        std::fs::create_dir_all(real.join("below")).unwrap();
        std::os::unix::fs::symlink(&real, &link).unwrap();
        let mut command = Command::new("cat");
        let mut child =
            command.current_dir(real.join("below")).stdin(Stdio::piped()).spawn().unwrap();

        let found = [link, other].map(|folder| processes_in(&folder).unwrap());

        child.wait().unwrap();
        assert_eq!(found, [vec![("cat".to_owned(), child.id().cast_signed())], vec![]]);
    }
}
