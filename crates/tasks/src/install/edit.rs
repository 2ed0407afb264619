//! Making and undoing memprove's additions to other people's files.
//!
//! A receipt in the state folder keeps each file as it would be without them. That is how an
//! uninstall restores a layout exactly, and tells the person's own allow rule from the same one of ours.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use baton_core::failure::{Context, Failure};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::file::{self, ClientLock};
use super::{Changed, Site};

/// memprove's part of one file.
pub trait Edit {
    fn path(&self) -> PathBuf;

    fn holds(&self) -> &'static str;

    /// Claude Code's own config is rewritten under its lock, and can hold a login, so no receipt copies it.
    fn is_client_config(&self) -> bool {
        false
    }

    /// Gives `text` back unchanged when the part is there.
    fn add(&self, text: &str) -> Result<String, Failure>;

    /// Keeps whatever was in `original`, the file before the first install, where that is known.
    fn remove(&self, text: &str, original: Option<&str>) -> Result<String, Failure>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    Installed,
    Uninstalled,
}

#[derive(Serialize, Deserialize)]
struct Receipt {
    /// `None` when the file is there only for memprove.
    without: Option<String>,
    with: String,
    made_folder: bool,
}

/// A file as it is, and as it should be; `None` is no file.
struct Plan {
    now: Option<String>,
    wanted: Option<String>,
    without: Option<String>,
    made_folder: bool,
}

pub fn apply(site: &Site, edits: &[&dyn Edit], goal: Goal) -> Result<Vec<Changed>, Failure> {
    // A trial first, so that one malformed file leaves all of them alone.
    edits.iter().try_for_each(|edit| plan(site, *edit, goal).map(drop))?;
    let mut changed = Vec::new();
    for edit in edits {
        let path = edit.path();
        let _lock = edit.is_client_config().then(|| ClientLock::take(&path));
        let plan = plan(site, *edit, goal)?;
        if plan.now != plan.wanted {
            carry_out(site, *edit, plan, goal)?;
            changed.push(Changed { path, holds: edit.holds() });
        }
        if goal == Goal::Uninstalled && has_receipt(site, *edit) {
            file::remove(&receipt_path(site, *edit))?;
        }
    }
    Ok(changed)
}

fn plan(site: &Site, edit: &dyn Edit, goal: Goal) -> Result<Plan, Failure> {
    let path = edit.path();
    let now = file::read(&path)?;
    // Without a readable receipt, our additions are still known by their shape.
    let receipt: Option<Receipt> =
        file::read(&receipt_path(site, edit))?.and_then(|text| serde_json::from_str(&text).ok());
    let without = match (&now, &receipt) {
        (None, _) => None,
        (Some(text), Some(receipt)) if *text == receipt.with => receipt.without.clone(),
        (Some(text), receipt) => {
            let original = receipt.as_ref().map(|r| r.without.as_deref().unwrap_or_default());
            let rest = edit.remove(text, original)?;
            let emptied = rest != *text && rest.split_whitespace().collect::<String>() == "{}";
            let was_there = receipt.as_ref().map_or(path.is_symlink(), |r| r.without.is_some());
            (was_there || !emptied).then_some(rest)
        }
    };
    let wanted = match goal {
        Goal::Installed => Some(edit.add(now.as_deref().unwrap_or_default())?),
        Goal::Uninstalled => without.clone(),
    };
    let made_folder =
        receipt.is_some_and(|r| r.made_folder) || path.parent().is_some_and(|f| !f.exists());
    Ok(Plan { now, wanted, without, made_folder })
}

fn carry_out(site: &Site, edit: &dyn Edit, plan: Plan, goal: Goal) -> Result<(), Failure> {
    let path = edit.path();
    let Some(text) = plan.wanted else {
        file::remove(&path)?;
        if let Some(folder) = path.parent().filter(|_| plan.made_folder) {
            // It stays if something else has moved in.
            let _ = fs::remove_dir(folder);
        }
        return Ok(());
    };
    if goal == Goal::Installed && !edit.is_client_config() {
        let receipt =
            Receipt { without: plan.without, with: text.clone(), made_folder: plan.made_folder };
        let receipt = serde_json::to_string(&receipt).context("could not write a receipt")?;
        site.home.create_state()?;
        file::write(&receipt_path(site, edit), &receipt, 0o600)?;
    }
    file::write(&path, &text, if edit.is_client_config() { 0o600 } else { 0o666 })
}

pub fn has_receipt(site: &Site, edit: &dyn Edit) -> bool {
    receipt_path(site, edit).exists()
}

fn receipt_path(site: &Site, edit: &dyn Edit) -> PathBuf {
    let name = Uuid::new_v5(&Uuid::NAMESPACE_URL, edit.path().as_os_str().as_bytes());
    site.home.state.join("installs").join(format!("{name}.json"))
}
