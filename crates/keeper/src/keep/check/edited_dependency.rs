//! Noticing an edit inside an installed package, which a copy that is lent the package would pass on.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use baton_core::record::Digest;

/// What npm, pnpm and Yarn write into `node_modules` at the end of each install.
const NODE_RECORDS: [&str; 4] =
    [".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"];
const NODE_SOURCES: [&str; 4] = ["js", "cjs", "mjs", "ts"];

/// A source file in `folder` that has changed since the package manager last wrote its records.
/// `files` are all the regular files in it.
pub fn edited_file<'a>(folder: &Path, files: &'a [(PathBuf, Metadata)]) -> Option<&'a Path> {
    let is_record = |path: &Path| {
        is_python_record(path) || NODE_RECORDS.iter().any(|name| *path == *folder.join(name))
    };
    let records: Vec<_> = files.iter().filter(|(path, _)| is_record(path)).collect();
    let installed = records.iter().filter_map(|(_, about)| about.modified().ok()).max()?;
    let mut newer =
        files.iter().filter(|(_, about)| about.modified().is_ok_and(|at| at > installed));
    let is_edited = |path: &Path| match path.extension().and_then(|it| it.to_str()) {
        Some("py") => records.iter().any(|(record, _)| differs_from(record, path) == Some(true)),
        Some(extension) if NODE_SOURCES.contains(&extension) => {
            folder.ends_with("node_modules") && is_in_older_package(folder, path, installed)
        }
        _ => false,
    };
    newer.find(|(path, _)| is_edited(path)).map(|(path, _)| path.as_path())
}

fn is_python_record(path: &Path) -> bool {
    path.ends_with("RECORD")
        && path.parent().and_then(Path::extension).is_some_and(|it| it == "dist-info")
}

/// `None` if the package's `RECORD` does not list the file.
fn differs_from(record: &Path, file: &Path) -> Option<bool> {
    let start =
        format!("{},sha256=", file.strip_prefix(record.parent()?.parent()?).ok()?.display());
    let listing = fs::read_to_string(record).ok()?;
    let (hash, _size) =
        listing.lines().find_map(|line| line.strip_prefix(&start))?.split_once(',')?;
    let listed = hex::encode(URL_SAFE_NO_PAD.decode(hash).ok()?);
    Some(Digest::of(fs::read(file).ok()?).to_string() != listed)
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

    /// Writes the files in this order, and gives the one that counts as edited.
    fn edited(folder: &str, written: &[(&str, &str)]) -> Option<String> {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join(folder);
        let write = |(second, (name, text)): (u64, &(&str, &str))| {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, text).unwrap();
            let file = fs::File::open(&path).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(second)).unwrap();
            (path, file.metadata().unwrap())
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
}
