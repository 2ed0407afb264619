//! One spelling for all the ways to write a git remote.

use std::path::Path;

/// Normalises a remote to `host/path` in lower case, or an absolute path. A relative one counts
/// from `base`.
pub fn address(remote: &str, base: &Path) -> String {
    let (host, path) = match remote.split_once("://") {
        Some(("file", path)) => return local(Path::new(path)),
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        // Git's own rule for `host:path`: no slash comes before the colon.
        None => match remote.split_once(':').filter(|(host, _)| !host.contains('/')) {
            Some(parts) => parts,
            None => return local(&base.join(remote)),
        },
    };
    // The login may be a token, and the port goes with the protocol.
    let host = host.rsplit('@').next().unwrap_or(host);
    let is_port = |port: &str| port.bytes().all(|byte| byte.is_ascii_digit());
    let host =
        host.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(host, |(name, _)| name);
    format!("{host}/{}", bare(path).trim_start_matches('/')).to_lowercase()
}

fn local(path: &Path) -> String {
    bare(&path.canonicalize().unwrap_or_else(|_| path.to_owned()).to_string_lossy()).to_owned()
}

fn bare(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    path.strip_suffix(".git").unwrap_or(path).trim_end_matches('/')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_remote_gives_one_address() {
        for remote in [
            "https://example.invalid/acme/app",
            "https://x-access-token:secret@Example.invalid:443/Acme/App.git/",
            "git@example.invalid:acme/app.git",
            "example.invalid:/acme/app",
            "ssh://git@example.invalid:2222/acme/app.git",
            "git://example.invalid/acme/app/.git",
        ] {
            assert_eq!(address(remote, Path::new("/")), "example.invalid/acme/app", "{remote}");
        }
        for remote in ["/srv/a:b/app.git", "file:///srv/a:b/app.git/", "/srv/a:b/app/.git"] {
            assert_eq!(address(remote, Path::new("/")), "/srv/a:b/app", "{remote}");
        }
    }
}
