//! What a process in the sandbox may do beyond what its user's file permissions allow.

use std::io;

use rustix::process::DumpableBehavior;
use rustix::thread::{CapabilitySet, CapabilitySets};

/// What root needs for ordinary work: `tar x`, package managers, servers and a nested sandbox.
/// None of these mounts, traces another process or opens a file by its handle.
const ROOT_KEEPS: CapabilitySet = CapabilitySet::CHOWN
    .union(CapabilitySet::DAC_OVERRIDE)
    .union(CapabilitySet::FOWNER)
    .union(CapabilitySet::FSETID)
    .union(CapabilitySet::KILL)
    .union(CapabilitySet::NET_BIND_SERVICE)
    .union(CapabilitySet::NET_RAW)
    .union(CapabilitySet::SETFCAP)
    .union(CapabilitySet::SETGID)
    .union(CapabilitySet::SETUID);

pub fn is_root() -> bool {
    rustix::process::getuid().is_root()
}

/// Drops every capability but those in `ROOT_KEEPS` for root. Bubblewrap has set `no_new_privs`,
/// so no `exec` brings them back.
/// It makes system calls only, and so may run between `fork` and `exec`.
pub fn drop_capabilities() -> io::Result<()> {
    let held = rustix::thread::capabilities(None)?.permitted;
    let kept = if is_root() { held & ROOT_KEEPS } else { CapabilitySet::empty() };
    let sets = CapabilitySets { effective: kept, permitted: kept, inheritable: kept };
    Ok(rustix::thread::set_capabilities(None, sets)?)
}

/// Keeps other processes of the user out of this one's memory and descriptors.
pub fn keep_private() -> io::Result<()> {
    Ok(rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?)
}
