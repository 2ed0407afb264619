//! Noticing an edit inside an installed package, which a copy that is lent the package would pass on.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use baton_core::record::Digest;

use super::edited_program::{Programs, normalized};

/// What npm, pnpm and Yarn write into `node_modules` at the end of each install.
const NODE_RECORDS: [&str; 4] =
    [".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"];
const NODE_SOURCES: [&str; 4] = ["js", "cjs", "mjs", "ts"];

/// A source file or a program in `folder` that has changed since the package manager last wrote its records.
/// `files` are all the files and symbolic links in it.
pub fn edited_file<'a>(folder: &Path, files: &'a [(PathBuf, Metadata)]) -> Option<&'a Path> {
    let is_record = |path: &Path| {
        is_python_record(path) || NODE_RECORDS.iter().any(|name| *path == *folder.join(name))
    };
    let records: Vec<_> = files.iter().filter(|(path, _)| is_record(path)).collect();
    let installed = records.iter().filter_map(|(_, about)| about.modified().ok()).max()?;
    let hashes = LazyCell::new(|| listed_hashes(records.iter().map(|(path, _)| path.as_path())));
    let differs = |path: &Path| {
        let listed = hashes.get(path)?;
        Some(Digest::of(fs::read(path).ok()?).to_string() != *listed)
    };
    let programs = Programs::new(folder, files, installed);
    let is_edited = |path: &Path, about: &Metadata| {
        let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default();
        if programs.has(path) {
            differs(path).unwrap_or_else(|| programs.is_edited(path, about))
        } else if !about.is_file() {
            false
        } else if folder.ends_with("node_modules") {
            (NODE_SOURCES.contains(&extension) || programs.lead_to(path))
                && is_in_older_package(folder, path, installed)
        } else {
            extension == "py" && differs(path) == Some(true)
        }
    };
    let mut newer =
        files.iter().filter(|(_, about)| about.modified().is_ok_and(|at| at > installed));
    newer.find(|(path, about)| is_edited(path, about)).map(|(path, _)| path.as_path())
}

fn is_python_record(path: &Path) -> bool {
    path.ends_with("RECORD")
        && path.parent().and_then(Path::extension).is_some_and(|it| it == "dist-info")
}

/// The SHA-256 of each file that a Python package's `RECORD` lists, such as `../../../bin/pytest`.
fn listed_hashes<'a>(records: impl Iterator<Item = &'a Path>) -> HashMap<PathBuf, String> {
    let mut hashes = HashMap::new();
    for record in records.filter(|path| is_python_record(path)) {
        let entry = |line: &str| {
            let (file, rest) = line.split_once(",sha256=")?;
            let hash = URL_SAFE_NO_PAD.decode(rest.split_once(',')?.0).ok()?;
            Some((normalized(&record.parent()?.parent()?.join(file)), hex::encode(hash)))
        };
        hashes.extend(fs::read_to_string(record).unwrap_or_default().lines().filter_map(entry));
    }
    hashes
}

/// Not so in a cache or generated code, nor where all of `node_modules` was copied.
fn is_in_older_package(folder: &Path, file: &Path, installed: SystemTime) -> bool {
    let inside = file.ancestors().skip(1).take_while(|it| *it != folder);
    let is_hidden = |it: &Path| {
        it.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b".") && name != ".pnpm")
    };
    let manifest = inside.clone().find_map(|it| it.join("package.json").metadata().ok());
    !inside.into_iter().any(is_hidden)
        && manifest.is_some_and(|it| it.modified().is_ok_and(|at| at <= installed))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// Writes the files in this order, and gives the one that counts as edited. `-> a` is a link.
    fn edited(folder: &str, written: &[(&str, &str)]) -> Option<String> {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join(folder);
        let write = |(step, (name, text)): (u64, &(&str, &str))| {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            if let Some(target) = text.strip_prefix("-> ") {
                // It is newer than every file.
                std::os::unix::fs::symlink(target, &path).unwrap();
            } else {
                fs::write(&path, text).unwrap();
                let at = SystemTime::UNIX_EPOCH + Duration::from_millis(600 * step);
                fs::File::open(&path).unwrap().set_modified(at).unwrap();
            }
            let about = path.symlink_metadata().unwrap();
            (path, about)
        };
        let files: Vec<_> = (1..).zip(written).map(write).collect();
        Some(edited_file(&folder, &files)?.strip_prefix(&folder).unwrap().display().to_string())
    }

    #[test]
    fn a_node_package_counts_as_edited_only_after_its_install() {
        let [manifest, source, record, cache] =
            ["a/package.json", "a/lib/a.js", ".package-lock.json", "a/.cache/a.js"]
                .map(|it| (it, ""));
        assert_eq!(edited("node_modules", &[manifest, record, source]).unwrap(), "a/lib/a.js");
        assert_eq!(edited("node_modules", &[manifest, source, record, cache]), None);
        assert_eq!(edited("node_modules", &[record, manifest, source]), None, "a copied folder");
        assert_eq!(edited("node_modules", &[manifest, source]), None, "no package manager");
    }

    #[test]
    fn a_python_package_counts_as_edited_where_its_record_has_another_hash() {
        let of_nothing = "a/b.py,sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU,0\r\n";
        let record = ("lib/a-1.dist-info/RECORD", of_nothing);
        assert_eq!(edited(".venv", &[record, ("lib/a/b.py", "1")]).unwrap(), "lib/a/b.py");
        assert_eq!(edited(".venv", &[record, ("lib/a/b.py", ""), ("lib/a/made.py", "1")]), None);
    }

    #[test]
    fn a_program_of_a_node_package_counts_as_edited_however_it_was_replaced() {
        let manifest = ("a/package.json", r#"{"name": "a", "bin": {"tool": "./cli"}}"#);
        let [program, other, record] = ["a/cli", "a/other", ".modules.yaml"].map(|it| (it, ""));
        let (link, shim) = ((".bin/tool", "-> ../a/cli"), (".bin/tool", "basedir=."));
        let other_shim = (".bin/other", "basedir=.");
        let cases: [(&[_], _); 8] = [
            (&[manifest, program, record, link, other], None),
            (&[manifest, shim, record], None),
            (&[record, manifest, shim, other_shim], None),
            (&[manifest, record, link, program], Some("a/cli")),
            (&[manifest, record, (".bin/tool", "exit 0")], Some(".bin/tool")),
            (&[manifest, other_shim, record, shim], Some(".bin/tool")),
            (&[manifest, other, record, (".bin/tool", "-> ../a/other")], Some(".bin/tool")),
            (&[manifest, record, (".bin/tool", "-> /bin/true")], Some(".bin/tool")),
        ];
        for (written, expected) in cases {
            assert_eq!(edited("node_modules", written).as_deref(), expected, "{written:?}");
        }
    }

    #[test]
    fn a_program_of_a_virtual_environment_counts_as_edited_and_what_venv_writes_does_not() {
        let of_nothing = "../bin/tool,sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU,0\n";
        let record = ("lib/a-1.dist-info/RECORD", of_nothing);
        let [config, tool, sh, fish] =
            ["pyvenv.cfg", "bin/tool", "bin/activate", "bin/activate.fish"].map(|it| (it, ""));
        let python = ("bin/python", "-> /usr/bin/python3");
        let cases: [(&[_], _); 7] = [
            (&[config, tool, record, fish, sh, python], None),
            (&[record, config, tool, ("bin/unlisted", "")], None),
            (&[config, record, ("bin/tool", "exit 0")], Some("bin/tool")),
            (&[config, tool, record, ("bin/new", "exit 0")], Some("bin/new")),
            (&[config, fish, record, sh], Some("bin/activate")),
            (&[config, record, ("bin/python", "#!/bin/sh")], Some("bin/python")),
            (&[config, record, ("bin/python", "-> /bin/true")], Some("bin/python")),
        ];
        for (written, expected) in cases {
            assert_eq!(edited(".venv", written).as_deref(), expected, "{written:?}");
        }
    }
}
