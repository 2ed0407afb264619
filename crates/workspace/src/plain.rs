//! The content of a folder without git: the hash of a manifest that lists each file's hash.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use baton_core::content::{ChangeKind, ContentId, FileChange};
use baton_process::Limit;
use ignore::{DirEntry, WalkBuilder};
use sha2::{Digest, Sha256};

use crate::hash_cache::HashCache;
use crate::large_file::LargeFile;
use crate::scope::{Scope, is_personal};
use crate::{Error, Result, Workspace, git};

/// Every snapshot of a plain folder reads all its small files, so there may be only this many.
pub const MAX_PLAIN_FILES: usize = 20_000;
/// The limit on the size of a plain folder's files, taken together.
pub const MAX_PLAIN_BYTES: u64 = 512 << 20;

const PREFIX: &str = "sha256:";

pub fn snapshot(folder: &Workspace, scope: &Scope, manifests: Option<&Path>) -> Result<ContentId> {
    let (top, limit, mut manifest) = (&*folder.top, &folder.limit(), Vec::new());
    for (path, metadata) in list(top, scope, limit)? {
        let full = top.join(&path);
        let fingerprint = cached_fingerprint(folder, &path, &metadata);
        limit.check().map_err(Error::stopped("read", top))?;
        match fingerprint {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            fingerprint => {
                let fingerprint = fingerprint.map_err(Error::io("read", &full))?;
                manifest.extend(git::terminated([path.as_os_str(), fingerprint.as_ref()]));
            }
        }
    }
    if manifest.is_empty() {
        scope.refuse_if_ignored(top)?;
    }
    let hash = hex::encode(Sha256::digest(&manifest));
    if let Some(folder) = manifests {
        // Without the manifest a change is still noticed; only its files go unnamed.
        let _ = save_manifest(folder, &hash, &manifest);
    }
    Ok(ContentId(format!("{PREFIX}{hash}")))
}

pub fn changes(manifests: &Path, from: &ContentId, to: &ContentId) -> Option<Vec<FileChange>> {
    let (from, to) = (load_manifest(manifests, from)?, load_manifest(manifests, to)?);
    let deleted = from.keys().filter(|&path| !to.contains_key(path));
    let present = to.iter().filter_map(|(path, now)| match from.get(path) {
        None => Some((path, ChangeKind::Added)),
        Some(then) => (then != now).then_some((path, ChangeKind::Changed)),
    });
    let all = present.chain(deleted.map(|path| (path, ChangeKind::Deleted)));
    Some(all.map(|(path, kind)| FileChange { path: git::text(path), kind }).collect())
}

/// Lists files and links by relative path, and checks the size limits before any file is read.
fn list(top: &Path, scope: &Scope, limit: &Limit) -> Result<BTreeMap<PathBuf, Metadata>> {
    let relative = |top: &Path, entry: &DirEntry| {
        entry.path().strip_prefix(top).unwrap_or(entry.path()).to_owned()
    };
    top.metadata().map_err(Error::io("read", top))?;
    let mut walk = WalkBuilder::new(top);
    walk.standard_filters(false).git_ignore(true).require_git(false);
    let (root, scope) = (top.to_owned(), scope.clone());
    walk.filter_entry(move |entry| scope.overlaps(&relative(&root, entry)) && !is_generated(entry));

    let too_large = |limit| Err(Error::TooLarge { folder: top.to_owned(), limit });
    let (mut files, mut bytes) = (BTreeMap::new(), 0);
    for entry in walk.build() {
        limit.check().map_err(Error::stopped("read", top))?;
        let (metadata, entry) = match entry.and_then(|entry| Ok((entry.metadata()?, entry))) {
            Ok(found) => found,
            Err(error) => match error.io_error().map(io::Error::kind) {
                Some(io::ErrorKind::NotFound) => continue,
                _ => return Err(Error::io("read", top)(io::Error::other(error))),
            },
        };
        if !(metadata.is_file() || metadata.is_symlink()) || is_personal(entry.path()) {
            continue;
        }
        bytes += metadata.len();
        files.insert(relative(top, &entry), metadata);
        if files.len() > MAX_PLAIN_FILES {
            return too_large(format!("{MAX_PLAIN_FILES} files"));
        }
        if bytes > MAX_PLAIN_BYTES {
            return too_large(format!("{} MiB", MAX_PLAIN_BYTES >> 20));
        }
    }
    Ok(files)
}

/// Whether this is a cache or dependency folder. Tests rewrite those, and a folder without git
/// seldom ignores them.
fn is_generated(entry: &DirEntry) -> bool {
    matches!(entry.file_name().as_bytes(), b".git" | b"__pycache__" | b"node_modules")
        || entry.file_type().is_some_and(|kind| kind.is_dir())
            && entry.path().join("CACHEDIR.TAG").exists()
}

fn cached_fingerprint(folder: &Workspace, path: &Path, metadata: &Metadata) -> io::Result<String> {
    let (cache, full, limit) = (&folder.hashes, folder.top.join(path), folder.limit());
    let Some(file) = LargeFile::at(&folder.top, path) else {
        return fingerprint(&full, metadata, &limit);
    };
    let (key, read) = (file.key(PREFIX.as_bytes()), || fingerprint(&full, file.status(), &limit));
    match cache {
        HashCache::ByStatus => Ok(key),
        _ if !file.is_worth_caching() => read(),
        _ => match cache.look_up(&[(&file, key.clone())]).pop().flatten() {
            Some(known) => Ok(known),
            None if !cache.prepare(&[&file], folder.is_hurried) => read(),
            None => read().inspect(|hash| cache.store(&file, &key, hash)),
        },
    }
}

fn fingerprint(path: &Path, metadata: &Metadata, limit: &Limit) -> io::Result<String> {
    let mut hash = Sha256::new();
    if metadata.is_symlink() {
        hash.update(fs::read_link(path)?.as_os_str().as_bytes());
        return Ok(format!("link {}", hex::encode(hash.finalize())));
    }
    let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
    while let chunk @ [_, ..] = file.fill_buf()? {
        limit.check().map_err(io::Error::other)?;
        hash.update(chunk);
        let length = chunk.len();
        file.consume(length);
    }
    let kind = if metadata.permissions().mode() & 0o100 == 0 { "file" } else { "program" };
    Ok(format!("{kind} {}", hex::encode(hash.finalize())))
}

fn save_manifest(folder: &Path, hash: &str, manifest: &[u8]) -> io::Result<()> {
    let path = folder.join(hash);
    if !path.exists() {
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(manifest)?;
        file.persist(path)?;
    }
    Ok(())
}

fn load_manifest(folder: &Path, id: &ContentId) -> Option<BTreeMap<Vec<u8>, Vec<u8>>> {
    let hash = hex::decode(id.0.strip_prefix(PREFIX)?).ok()?;
    let manifest = fs::read(folder.join(hex::encode(&hash))).ok()?;
    let mut fields = git::fields(&manifest).map(<[u8]>::to_vec);
    let pairs = std::iter::from_fn(|| fields.next().zip(fields.next()));
    (Sha256::digest(&manifest)[..] == hash).then(|| pairs.collect())
}
