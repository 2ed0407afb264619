//! Repositories that use git-crypt: giving a worktree the keys, and keeping plain text out of commits.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::discover::{git_dir, registrations};
use crate::lock::ignore_missing;
use crate::{Error, Result, Workspace, git};

/// The filter's name, to which a named key adds a suffix. It is also the folder of the keys, which
/// git-crypt looks for in each working copy's own git directory.
const NAME: &str = "git-crypt";
/// How an encrypted file starts.
const MAGIC: &[u8] = b"\0GITCRYPT\0";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GitCrypt {
    Unlocked,
    /// Some files are encrypted on disk, and git would commit new ones as they are.
    Locked,
}

impl Workspace {
    /// `None` if no file is git-crypt's. A filter that is set up and does not work is an error.
    pub fn git_crypt(&self) -> Result<Option<GitCrypt>> {
        if !self.project.is_git() {
            return Ok(None);
        }
        let attributes = self.git(&["ls-files", "-z", "--", "*.gitattributes"]).globs().paths()?;
        if !self.may_use_git_crypt(&attributes) {
            return Ok(None);
        }
        let filters = self.git_crypt_filters(&self.git(&["ls-files", "-z"]).paths()?)?;
        let samples: BTreeMap<_, _> = filters.iter().map(|(path, name)| (name, path)).collect();
        let (active, mut state) = (self.active_git_crypt_filters()?, None);
        for (name, path) in samples {
            if active.contains(name) {
                self.git(&["hash-object", "--stdin", "--path"]).args([path]).run()?;
                state.get_or_insert(GitCrypt::Unlocked);
            } else {
                state = Some(GitCrypt::Locked);
            }
        }
        Ok(state)
    }

    /// Links this worktree to the person's keys. A copy would outlive `git-crypt lock`.
    pub(crate) fn link_git_crypt_keys(&self) -> Result<()> {
        let (link, common) = (git_dir(&self.top)?.join(NAME), self.common_dir()?);
        if link.exists() {
            return Ok(());
        }
        // The person may have unlocked only a linked worktree, as they must in a bare repository.
        let owners = std::iter::once(common.to_owned()).chain(registrations(common));
        let has_keys = |folder: &PathBuf| !folder.is_symlink() && folder.join("keys").is_dir();
        let keys = owners.map(|own| own.join(NAME)).find(has_keys);
        let is_locked = || mentions_git_crypt(&self.project.root.join(".gitattributes"));
        let Some(keys) = keys.or_else(|| is_locked().then(|| common.join(NAME))) else {
            return Ok(());
        };
        if link.read_link().is_ok_and(|target| target == keys) {
            return Ok(());
        }
        ignore_missing(fs::remove_file(&link), &link)?;
        symlink(keys, &link).map_err(Error::io("create", &link))
    }

    /// Decrypts the files that were checked out before the person unlocked the repository.
    pub(crate) fn decrypt_if_unlocked(&self) -> Result<()> {
        if !self.has_git_crypt_keys() {
            return Ok(());
        }
        let active = self.active_git_crypt_filters()?;
        let mut files = self.git_crypt_filters(&self.git(&["ls-files", "-z"]).paths()?)?;
        files.retain(|path, name| active.contains(name) && is_encrypted(&self.top.join(path)));
        if files.is_empty() {
            return Ok(());
        }
        for path in files.keys() {
            // Git would take the file for up to date.
            ignore_missing(fs::remove_file(self.top.join(path)), path)?;
        }
        let checkout = self.git(&["checkout-index", "--index", "-z", "--stdin"]);
        checkout.input(git::terminated(files.keys())).run()
    }

    /// Those of these files that git would store in plain text although they are git-crypt's, here
    /// or in the main checkout, and those that it would encrypt a second time.
    pub(crate) fn unsafe_for_git_crypt(
        &self,
        paths: &BTreeSet<PathBuf>,
    ) -> Result<BTreeSet<PathBuf>> {
        let checkout = self.with_top(&self.project.root);
        let ask = |copy: &Self| match copy.may_use_git_crypt(paths) {
            true => copy.git_crypt_filters(paths),
            false => Ok(BTreeMap::new()),
        };
        let (here, there) = (ask(self)?, ask(&checkout)?);
        if here.is_empty() && there.is_empty() {
            return Ok(BTreeSet::new());
        }
        let active = self.active_git_crypt_filters()?;
        let is_unsafe = |path: &&PathBuf| {
            let file = self.top.join(path);
            let would_encrypt = here.get(*path).is_some_and(|name| active.contains(name));
            let has_content = file.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() > 0);
            has_content && would_encrypt == is_encrypted(&file)
        };
        Ok(here.keys().chain(there.keys()).filter(is_unsafe).cloned().collect())
    }

    /// Settings under which `--textconv` shows what the encrypted files say. Git has decrypted them
    /// by then, and git-crypt's own converter prints nothing for a short file.
    pub(crate) fn git_crypt_diff_settings(&self) -> Result<Vec<String>> {
        if !self.has_git_crypt_keys() {
            return Ok(Vec::new());
        }
        let filters = self.active_git_crypt_filters()?;
        Ok(filters.iter().map(|name| format!("diff.{name}.textconv=cat")).collect())
    }

    pub(crate) fn has_git_crypt_keys(&self) -> bool {
        git_dir(&self.top).is_ok_and(|own| own.join(NAME).exists())
    }

    /// Whether any attributes that could apply to these paths name git-crypt. This starts no git.
    fn may_use_git_crypt(&self, paths: &BTreeSet<PathBuf>) -> bool {
        let folders: BTreeSet<&Path> = paths.iter().flat_map(|it| it.ancestors().skip(1)).collect();
        let tracked = folders.iter().map(|folder| self.top.join(folder).join(".gitattributes"));
        let personal = self.project.git_dir.iter().map(|common| common.join("info/attributes"));
        !paths.is_empty() && tracked.chain(personal).any(|file| mentions_git_crypt(&file))
    }

    /// Those of these paths that are git-crypt's, each with the name of its filter.
    pub(crate) fn git_crypt_filters(
        &self,
        paths: &BTreeSet<PathBuf>,
    ) -> Result<BTreeMap<PathBuf, String>> {
        let ask = self.git(&["check-attr", "-z", "--stdin", "filter"]);
        let answer = ask.input(git::terminated(paths)).bytes()?;
        let fields: Vec<_> = answer.split(|&byte| byte == 0).collect();
        let own = fields.as_chunks().0.iter().filter(|[_, _, it]| it.starts_with(NAME.as_bytes()));
        Ok(own.map(|[path, _, name]| (git::path(path).to_owned(), git::text(name))).collect())
    }

    /// `git-crypt unlock` sets a filter up for each key, and `git-crypt lock` removes it.
    fn active_git_crypt_filters(&self) -> Result<BTreeSet<String>> {
        let list = ["config", "--name-only", "--get-regexp", r"^filter\.git-crypt.*\.clean$"];
        let keys = git::text(&self.git(&list).bytes_if_ok()?.unwrap_or_default());
        let names =
            keys.lines().filter_map(|key| key.strip_prefix("filter.")?.strip_suffix(".clean"));
        Ok(names.map(Into::into).collect())
    }
}

fn mentions_git_crypt(attributes: &Path) -> bool {
    attributes.is_file()
        && fs::read(attributes).is_ok_and(|text| git::text(&text).contains("filter=git-crypt"))
}

fn is_encrypted(file: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    file.symlink_metadata().is_ok_and(|found| found.is_file())
        && File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == MAGIC
}
