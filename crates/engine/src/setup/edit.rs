//! Making and undoing memprove's additions to other people's files.
//!
//! A receipt in the state folder keeps each file as it would be without them. That is how an
//! uninstall restores a layout exactly, and tells the person's own allow rule from the same one of ours.

use std::fs::{self, DirBuilder};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use baton_core::failure::{Context, Failure};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::file::{self, ClientLock};
use super::target::SetupTarget;

const RECEIPTS: &str = "installs";

/// A file that was written or removed.
#[derive(Debug)]
pub struct Changed {
    pub path: PathBuf,
    /// What memprove keeps in it.
    pub part: &'static str,
}

/// memprove's part of one file.
pub trait Edit {
    fn path(&self) -> PathBuf;

    fn part(&self) -> &'static str;

    /// Whether the file is the engine's own state. That is rewritten under the engine's lock, and
    /// can hold a login, so no receipt copies it.
    fn is_client_config(&self) -> bool {
        false
    }

    /// Tells this part from another engine's in the same file.
    fn label(&self) -> &str {
        ""
    }

    /// Returns `text` with the part added, or unchanged if it is there.
    fn add(&self, text: &str) -> Result<String, Failure>;

    /// Returns `text` without the part, but keeps what was in `original`, the file before the install.
    fn remove(&self, text: &str, original: Option<&str>) -> Result<String, Failure>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Desired {
    Installed,
    Uninstalled,
}

#[derive(Serialize, Deserialize)]
struct Receipt {
    /// `None` when the file is there only for memprove.
    without: Option<String>,
    with: String,
    made_folder: bool,
    /// The working copy that the install was made in.
    #[serde(default)]
    top: Option<String>,
}

/// A file as it is, and as it should be; `None` is no file.
struct Plan {
    now: Option<String>,
    wanted: Option<String>,
    without: Option<String>,
    made_folder: bool,
}

pub fn apply(
    target: &SetupTarget,
    edits: &[&dyn Edit],
    desired: Desired,
) -> Result<Vec<Changed>, Failure> {
    // A trial first, so that one malformed file leaves all of them alone.
    let mut planned = Vec::new();
    for edit in edits {
        let Plan { now, wanted, .. } = plan(target, *edit, desired)?;
        planned.extend((now != wanted).then(|| Changed { path: edit.path(), part: edit.part() }));
    }
    if target.dry_run {
        return Ok(planned);
    }
    let mut changed = Vec::new();
    for edit in edits {
        let path = edit.path();
        let _lock = edit.is_client_config().then(|| ClientLock::take(&path));
        let plan = plan(target, *edit, desired)?;
        if plan.now != plan.wanted {
            write_plan(target, *edit, plan, desired)?;
            changed.push(Changed { path, part: edit.part() });
        }
        if desired == Desired::Uninstalled && has_receipt(target, *edit) {
            file::remove(&receipt_path(target, *edit))?;
        }
    }
    Ok(changed)
}

fn plan(target: &SetupTarget, edit: &dyn Edit, desired: Desired) -> Result<Plan, Failure> {
    let path = edit.path();
    let now = file::read(&path)?;
    // Without a readable receipt, our additions are still known by their shape.
    let receipt: Option<Receipt> =
        file::read(&receipt_path(target, edit))?.and_then(|text| serde_json::from_str(&text).ok());
    let without = match (&now, &receipt) {
        (None, _) => None,
        (Some(text), Some(receipt)) if *text == receipt.with => receipt.without.clone(),
        (Some(text), receipt) => {
            let original = receipt.as_ref().map(|r| r.without.as_deref().unwrap_or_default());
            let rest = edit.remove(text, original)?;
            let emptied =
                rest != *text && matches!(&*rest.split_whitespace().collect::<String>(), "" | "{}");
            let was_there = receipt.as_ref().map_or(path.is_symlink(), |r| r.without.is_some());
            (was_there || !emptied).then_some(rest)
        }
    };
    let wanted = match desired {
        Desired::Installed => Some(edit.add(now.as_deref().unwrap_or_default())?),
        Desired::Uninstalled => without.clone(),
    };
    let made_folder =
        receipt.is_some_and(|r| r.made_folder) || path.parent().is_some_and(|f| !f.exists());
    Ok(Plan { now, wanted, without, made_folder })
}

fn write_plan(
    target: &SetupTarget,
    edit: &dyn Edit,
    plan: Plan,
    desired: Desired,
) -> Result<(), Failure> {
    let path = edit.path();
    let Some(text) = plan.wanted else {
        file::remove(&path)?;
        if let Some(folder) = path.parent().filter(|_| plan.made_folder) {
            // It stays if something else has moved in.
            let _ = fs::remove_dir(folder);
        }
        return Ok(());
    };
    if desired == Desired::Installed && !edit.is_client_config() {
        let receipt = Receipt {
            without: plan.without,
            with: text.clone(),
            made_folder: plan.made_folder,
            top: target.top.to_str().map(Into::into),
        };
        let receipt = serde_json::to_string(&receipt).context("could not write a receipt")?;
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&target.state)
            .context(format_args!("could not create {}", target.state.display()))?;
        file::write(&receipt_path(target, edit), &receipt, 0o600)?;
    }
    file::write(&path, &text, if edit.is_client_config() { 0o600 } else { 0o666 })
}

pub fn has_receipt(target: &SetupTarget, edit: &dyn Edit) -> bool {
    receipt_path(target, edit).exists()
}

/// The working copies that memprove is installed in, as far as the receipts under `state` tell.
pub fn installed_in(state: &Path) -> impl Iterator<Item = PathBuf> {
    let receipts = fs::read_dir(state.join(RECEIPTS)).into_iter().flatten().flatten();
    receipts.filter_map(|entry| {
        let receipt: Receipt = serde_json::from_slice(&fs::read(entry.path()).ok()?).ok()?;
        receipt.top.map(PathBuf::from)
    })
}

fn receipt_path(target: &SetupTarget, edit: &dyn Edit) -> PathBuf {
    let name = Uuid::new_v5(&Uuid::NAMESPACE_URL, edit.path().as_os_str().as_bytes());
    target.state.join(RECEIPTS).join(format!("{name}{}.json", edit.label()))
}
