//! Finding the secrets of the person's credentials in other files of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use baton_core::ids::CommitId;
use baton_core::run::hand_over_message;

use crate::credentials::{looks_like_credential, small_text};
use crate::{Result, Workspace, git, secret_values};

/// How much of a committed file is searched, in bytes.
const SEARCHED: u64 = 4 << 20;

impl Workspace {
    /// Those of the `untracked` files that look like credentials, and repeat one that is kept out.
    pub(crate) fn copies_of_kept_out(&self, untracked: &[PathBuf]) -> Result<BTreeSet<PathBuf>> {
        let (kept, checkout) = (self.kept_out(), self.with_top(&self.project.root));
        let mut copies = BTreeSet::new();
        let originals: Vec<_> = kept.iter().map(|it| small_text(&checkout.top.join(it))).collect();
        if originals.iter().all(String::is_empty) {
            return Ok(copies);
        }
        let secrets: BTreeSet<_> =
            originals.iter().flat_map(|text| secret_values::of_credential(text)).collect();
        for path in untracked {
            let text = small_text(&self.top.join(path));
            let is_same = !text.is_empty() && originals.contains(&text);
            let found: Vec<_> = secrets.iter().filter(|it| text.contains(*it)).collect();
            if (is_same || !found.is_empty())
                && looks_like_credential(&self.top, path)
                && (is_same || checkout.lacks_one(&found, &["HEAD".into()])?)
            {
                copies.insert(path.clone());
            }
        }
        Ok(copies)
    }

    /// Those of `objects` that hold a secret from one of the files `kept`, or from another untracked
    /// credential in the checkout at `from`. What the person has committed in `onto`, or handed over
    /// on the way to `work`, is no secret.
    pub(crate) fn objects_with_secrets(
        &self,
        objects: &BTreeSet<&str>,
        [onto, work]: [&CommitId; 2],
        kept: &[String],
        from: &Path,
    ) -> Result<BTreeSet<String>> {
        let mut files: BTreeSet<PathBuf> = kept.iter().map(PathBuf::from).collect();
        if from.join(".git").exists() {
            let checkout = self.with_top(from);
            let untracked = &checkout.unignored()? | &checkout.ignored()?;
            files.extend(untracked.into_iter().filter(|it| looks_like_credential(from, it)));
        }
        let texts = files.iter().map(|path| small_text(&from.join(path)));
        let secrets: BTreeSet<_> = texts.flat_map(|it| secret_values::of_credential(&it)).collect();
        if secrets.is_empty() || objects.is_empty() {
            return Ok(BTreeSet::new());
        }
        let input: String = objects.iter().map(|object| format!("{object}\n")).collect();
        let batch = self.git(&["cat-file", "--batch"]).input(input.into());
        let found = batch.stream(|batch| search(batch, &secrets))?;
        if found.is_empty() {
            return Ok(BTreeSet::new());
        }

        let subject = format!("--grep={}", hand_over_message().lines().next().unwrap_or_default());
        let handed_over = ["rev-list", "-F", &subject, &format!("{onto}..{work}"), "--"];
        let handed_over = git::text(&self.git(&handed_over).bytes()?);
        let public: Vec<_> = handed_over.lines().chain([&*onto.0]).map(String::from).collect();
        let mut leaking = BTreeSet::new();
        for (secret, holders) in found {
            if self.lacks_one(&[secret], &public)? {
                leaking.extend(holders);
            }
        }
        Ok(leaking)
    }

    /// Whether one of `secrets` is in none of these commits.
    fn lacks_one(&self, secrets: &[&String], commits: &[String]) -> Result<bool> {
        for secret in secrets {
            // On standard input, since other users can read a command's arguments.
            let grep = self.git(&["grep", "-q", "-F", "-f", "-"]).args(commits).args(["--"]);
            if grep.input(format!("{secret}\n").into()).line_if_found()?.is_none() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Reads the output of `git cat-file --batch`, and returns the objects that have each secret.
fn search<'s>(
    batch: &mut dyn BufRead,
    secrets: &'s BTreeSet<String>,
) -> io::Result<BTreeMap<&'s String, Vec<String>>> {
    let (mut found, mut header) = (BTreeMap::<_, Vec<_>>::new(), String::new());
    while batch.read_line(&mut header)? > 0 {
        // A submodule's commit is missing, and has no size.
        if let [object, _, size] = header.split_whitespace().collect::<Vec<_>>()[..] {
            let size: u64 = size.parse().map_err(io::Error::other)?;
            let (mut whole, mut start) = (batch.take(size + 1), Vec::new());
            whole.by_ref().take(SEARCHED).read_to_end(&mut start)?;
            io::copy(&mut whole, &mut io::sink())?;
            let text = String::from_utf8_lossy(&start);
            for secret in secrets.iter().filter(|secret| text.contains(*secret)) {
                found.entry(secret).or_default().push(object.into());
            }
        }
        header.clear();
    }
    Ok(found)
}
