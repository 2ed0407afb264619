//! Entering files in a temporary index without reading the large ones whose hashes are known.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::hash_cache::HashCache;
use crate::large_file::LargeFile;
use crate::parallel::both;
use crate::temp_index::{GITLINK, TempIndex};
use crate::{Result, git};

/// Git reads less than this in the time that a look-up's own gits take.
const WORTH_A_LOOK_UP: u64 = 4 << 20;
/// Hashes are stored after about this much reading, so that a command that is stopped loses no more.
const BATCH_BYTES: u64 = 128 << 20;
/// The settings and the attributes that decide what git makes of a file.
const SETTINGS: &str = r"^(filter\.|lfs\.extension\.|core\.(autocrlf|eol|filemode|symlinks)$|extensions\.objectformat$)";
const ATTRIBUTES: [&str; 6] = ["filter", "text", "crlf", "eol", "ident", "working-tree-encoding"];
/// The entry that stands for all large files where they go by their status.
const STATUS_ENTRY: &str = ".baton-large-files";

/// Whether the repository has to hold the files' content afterwards.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Blobs {
    Unstored,
    Stored,
}

/// `MODE OBJECT` by path.
type Entries = BTreeMap<PathBuf, String>;

impl TempIndex<'_> {
    pub fn enter(&self, paths: &[&PathBuf], blobs: Blobs) -> Result<()> {
        let large = self.large_among(paths);
        let skipped: BTreeSet<&PathBuf> = large.iter().map(|file| &file.path).collect();
        self.read_files(paths.iter().copied().filter(|path| !skipped.contains(path)), blobs)?;
        match self.workspace.hashes {
            _ if large.is_empty() => Ok(()),
            HashCache::ByStatus => self.enter_statuses(&large),
            _ => self.enter_large(&large.iter().collect::<Vec<_>>(), blobs),
        }
    }

    fn large_among(&self, paths: &[&PathBuf]) -> Vec<LargeFile> {
        let large = paths.iter().filter_map(|path| LargeFile::at(&self.workspace.top, path));
        match self.workspace.hashes {
            HashCache::None => Vec::new(),
            HashCache::ByStatus => large.collect(),
            HashCache::Folder { .. } | HashCache::Remote { .. } => {
                let large: Vec<_> = large.filter(LargeFile::is_worth_caching).collect();
                let bytes: u64 = large.iter().map(LargeFile::bytes).sum();
                if bytes < WORTH_A_LOOK_UP { Vec::new() } else { large }
            }
        }
    }

    fn read_files<'p>(&self, paths: impl Iterator<Item = &'p PathBuf>, blobs: Blobs) -> Result<()> {
        match blobs {
            Blobs::Unstored => self.hash(paths),
            Blobs::Stored => self.add(paths),
        }
    }

    fn enter_statuses(&self, files: &[LargeFile]) -> Result<()> {
        let keys: String = files.iter().map(|file| file.key(&[])).collect();
        let object = self.git(&["hash-object", "--stdin"]).input(keys.into()).line()?;
        self.set(&[line(&format!("{GITLINK} {object}"), Path::new(STATUS_ENTRY))])
    }

    fn enter_large(&self, files: &[&LargeFile], blobs: Blobs) -> Result<()> {
        let (before, conversions) = both(|| self.entries(files), || self.conversions(files))?;
        let keyed: Vec<_> = files.iter().copied().zip(keys(files, &before, conversions)).collect();
        let mut known = self.workspace.hashes.look_up(&keyed);
        if blobs == Blobs::Stored {
            self.forget_missing(&mut known)?;
        }
        let (mut lines, mut unknown) = (Vec::new(), Vec::new());
        for ((file, key), entry) in keyed.into_iter().zip(known) {
            match entry {
                Some(entry) => lines.push(line(&entry, &file.path)),
                None => {
                    // Without its times, git can't take the file for unchanged.
                    lines.extend(before.get(&file.path).map(|entry| line(entry, &file.path)));
                    unknown.push((file, key));
                }
            }
        }
        self.set(&lines)?;
        unknown.sort_by_key(|(file, _)| file.bytes());
        batches(&unknown).into_iter().try_for_each(|batch| self.read_batch(batch, &before, blobs))
    }

    fn read_batch(
        &self,
        batch: &[(&LargeFile, String)],
        before: &Entries,
        blobs: Blobs,
    ) -> Result<()> {
        let (cache, files) = (&self.workspace.hashes, Vec::from_iter(batch.iter().map(|it| it.0)));
        let may_store = cache.prepare(&files, self.workspace.is_hurried);
        self.skip_second_reads()?;
        self.read_files(files.iter().map(|file| &file.path), blobs)?;
        self.skip_second_reads()?;
        if !may_store {
            return Ok(());
        }
        // A filter may have been set or unset while git was reading.
        let (after, conversions) = both(|| self.entries(&files), || self.conversions(&files))?;
        for ((file, key), key_now) in batch.iter().zip(keys(&files, before, conversions)) {
            if let Some(entry) = after.get(&file.path).filter(|_| *key == key_now) {
                cache.store(file, key, entry);
            }
        }
        Ok(())
    }

    /// Drops the entries whose objects the repository lacks: never stored, or pruned since.
    fn forget_missing(&self, known: &mut [Option<String>]) -> Result<()> {
        let object = |entry: &str| entry.rsplit(' ').next().unwrap_or_default().to_owned();
        let asked: String = known.iter().flatten().map(|entry| object(entry) + "\n").collect();
        let check = self.workspace.offline(&["cat-file", "--batch-check=%(objectname)"]);
        let answer = git::text(&check.input(asked.into()).bytes_if_ok()?.unwrap_or_default());
        let present: BTreeSet<&str> = answer.lines().collect();
        for entry in known {
            entry.take_if(|entry| !present.contains(&*object(entry)));
        }
        Ok(())
    }

    fn entries(&self, files: &[&LargeFile]) -> Result<Entries> {
        let wanted: BTreeSet<_> = files.iter().map(|file| file.path.as_os_str()).collect();
        let listed = self.git(&["ls-files", "-z", "--stage"]).bytes()?;
        let entry = |line: &[u8]| {
            let mut parts = line.splitn(4, |byte| matches!(byte, b' ' | b'\t'));
            let [mode, object, _, path] = std::array::from_fn(|_| parts.next().unwrap_or_default());
            let path = Some(git::path(path)).filter(|path| wanted.contains(path.as_os_str()))?;
            Some((path.to_owned(), format!("{} {}", git::text(mode), git::text(object))))
        };
        Ok(git::fields(&listed).filter_map(entry).collect())
    }

    /// For each file, all that decides how git converts it.
    fn conversions(&self, files: &[&LargeFile]) -> Result<Vec<Vec<u8>>> {
        let paths = git::terminated(files.iter().map(|file| &file.path));
        let (settings, attributes) = both(
            || self.git(&["config", "-z", "--get-regexp", SETTINGS]).bytes_if_ok(),
            || self.git(&["check-attr", "-z", "--stdin"]).args(ATTRIBUTES).input(paths).bytes(),
        )?;
        // Each attribute of each path comes as the path, the name and the value.
        let fields: Vec<_> = attributes.split(|&byte| byte == 0).collect();
        let mut answers = fields.chunks(3 * ATTRIBUTES.len()).map(|answer| answer.join(&0));
        let settings = settings.unwrap_or_default();
        let conversion = |_| [answers.next().unwrap_or_default(), settings.clone()].join(&0);
        Ok(files.iter().map(conversion).collect())
    }
}

/// A file's earlier entry counts too: git may keep its mode, or its line ends.
fn keys(files: &[&LargeFile], before: &Entries, conversions: Vec<Vec<u8>>) -> Vec<String> {
    let key = |(file, conversion): (&&LargeFile, Vec<u8>)| {
        let entry = before.get(&file.path).map_or("", String::as_str);
        file.key(&[entry.as_bytes(), &conversion].join(&0))
    };
    files.iter().zip(conversions).map(key).collect()
}

fn line(entry: &str, path: &Path) -> OsString {
    let (mode, object) = entry.split_once(' ').unwrap_or_default();
    crate::temp_index::entry(mode, object, path)
}

fn batches<'b, 'f>(files: &'b [(&'f LargeFile, String)]) -> Vec<&'b [(&'f LargeFile, String)]> {
    let mut bytes = 0;
    let ends_batch = |(file, _): &(&LargeFile, String)| {
        bytes += file.bytes();
        let is_full = bytes >= BATCH_BYTES;
        bytes = if is_full { 0 } else { bytes };
        is_full
    };
    files.split_inclusive(ends_batch).collect()
}
