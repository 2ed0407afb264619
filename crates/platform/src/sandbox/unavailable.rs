//! Why there is no sandbox, and how to get one.

use baton_core::failure::Hinted;

use crate::Platform;

/// The program that makes a sandbox.
pub const PROGRAM: &str = "bwrap";

/// Why the kernel can't enforce the floor here.
#[derive(Debug, thiserror::Error)]
pub enum Unavailable {
    #[error("bubblewrap (`bwrap`) is not installed")]
    Missing,
    #[error("bubblewrap can't make a sandbox here: {0}")]
    Refused(String),
    #[error("the portable platform has no sandbox")]
    Portable,
}

impl Unavailable {
    /// How to get the kernel's floor.
    pub fn fix(&self) -> &'static str {
        match self {
            Self::Portable if Platform::NATIVE == Platform::Portable => {
                "for the kernel's floor, run Baton in a Linux virtual machine"
            }
            Self::Portable => "unset BATON_PLATFORM",
            Self::Missing => "install the `bubblewrap` package, as in `apt install bubblewrap`",
            Self::Refused(_) => {
                "let `bwrap` create namespaces. On Ubuntu 24.04, give it an AppArmor profile: \
                 `printf '%s\\n' 'abi <abi/4.0>,' 'profile bwrap /usr/bin/bwrap \
                 flags=(unconfined) {' '  userns,' '}' | sudo tee /etc/apparmor.d/bwrap && sudo \
                 apparmor_parser -r /etc/apparmor.d/bwrap`. Elsewhere, allow unprivileged user \
                 namespaces, or start the container with the right to create them"
            }
        }
    }
}

impl Hinted for Unavailable {
    fn hint(&self) -> Option<String> {
        Some(self.fix().to_owned())
    }
}
