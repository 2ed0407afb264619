//! Which forge and repository a git remote's URL names, and where that forge's API is.

use baton_core::forge::{ForgeKind, RepoName, is_name};
use baton_core::launch::Environment;

use crate::program::output_of;

const GITHUB_COM: &str = "github.com";

/// It keeps none of the URL's credentials.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RemoteAddress {
    /// In lower case, with the port of an http(s) remote unless that is the default.
    pub host: String,
    pub repo: RepoName,
    scheme: &'static str,
    /// Such as `/git`, for a forge that is not at its host's root.
    sub_path: String,
}

impl RemoteAddress {
    /// `None` for a local path, and for whatever else names no `owner/name` on a host.
    pub fn parse(url: &str) -> Option<Self> {
        let url = url.trim();
        let (transport, (authority, path)) = match url.split_once("://") {
            Some((transport, rest)) => (transport.to_ascii_lowercase(), rest.split_once('/')?),
            None => ("ssh".to_owned(), split_scp_form(url)?),
        };
        let (name, port) = split_authority(authority)?;
        let (scheme, port) = match transport.as_str() {
            "https" => ("https", port.filter(|port| *port != 443)),
            "http" => ("http", port.filter(|port| *port != 80)),
            "ssh" | "git+ssh" | "ssh+git" | "git" => ("https", None),
            _ => return None,
        };
        let (sub_path, repo) = split_path(path)?;
        // Over SSH a forge has only `owner/name`. A longer path is a folder on a plain server.
        if !transport.starts_with("http") && !sub_path.is_empty() {
            return None;
        }
        let host = match (name.as_str(), port) {
            (_, Some(port)) => format!("{name}:{port}"),
            ("ssh.github.com" | "www.github.com", None) => GITHUB_COM.to_owned(),
            (_, None) => name,
        };
        Some(Self { host, repo, scheme, sub_path })
    }

    /// As [`Self::parse`], but with the host that an alias in the person's SSH config stands for. A
    /// name with a dot stays, unless it leads to GitHub: a forge's SSH host need not have its API.
    pub fn resolve(url: &str, env: &Environment) -> Option<Self> {
        let address = Self::parse(url)?;
        if url.trim().starts_with("http") || address.kind().is_some() {
            return Some(address);
        }
        let real = output_of("ssh", &["-G", "--", &address.host], env).and_then(|config| {
            let host = config.lines().find_map(|line| line.strip_prefix("hostname "))?;
            Self::parse(&format!("ssh://{host}/{}", address.repo))
        });
        Some(
            real.filter(|real| real.kind().is_some() || !address.host.contains('.'))
                .unwrap_or(address),
        )
    }

    pub fn is_same_forge(&self, other: &Self) -> bool {
        self.host == other.host && self.sub_path == other.sub_path
    }

    /// What the host alone tells.
    pub fn kind(&self) -> Option<ForgeKind> {
        (self.is_github_com() || self.host.ends_with(".ghe.com")).then_some(ForgeKind::GitHub)
    }

    pub(crate) fn is_github_com(&self) -> bool {
        self.host == GITHUB_COM
    }

    pub(crate) fn origin(&self) -> String {
        format!("{}://{}", self.scheme, self.host)
    }

    pub(crate) fn site(&self) -> String {
        self.origin() + &self.sub_path
    }

    /// Without a slash at its end.
    pub(crate) fn api_root(&self, kind: ForgeKind) -> String {
        match kind {
            _ if self.kind().is_some() => format!("https://api.{}", self.host),
            ForgeKind::GitHub => format!("{}{}/api/v3", self.origin(), self.sub_path),
            ForgeKind::Gitea => format!("{}{}/api/v1", self.origin(), self.sub_path),
        }
    }
}

/// Git takes `host:path` for SSH only if no slash comes before the colon.
fn split_scp_form(url: &str) -> Option<(&str, &str)> {
    let colon = url.find("]:").map(|bracket| bracket + 1).or_else(|| url.find(':'))?;
    Some((&url[..colon], &url[colon + 1..])).filter(|(authority, _)| !authority.contains('/'))
}

fn split_authority(authority: &str) -> Option<(String, Option<u16>)> {
    // Git's host would end at one of these, so what follows is not where git connects.
    if authority.contains(['?', '#', '\\']) {
        return None;
    }
    let host = authority.rsplit('@').next()?;
    let (name, port) = match host.rsplit_once(':').filter(|_| !host.ends_with(']')) {
        Some((name, port)) => (name, Some(port.parse().ok()?)),
        None => (host, None),
    };
    let is_valid = match name.strip_prefix('[').and_then(|name| name.strip_suffix(']')) {
        Some(address) => address.parse::<std::net::Ipv6Addr>().is_ok(),
        None => is_name(name) && !name.starts_with('-'),
    };
    is_valid.then(|| (name.to_ascii_lowercase(), port))
}

fn split_path(path: &str) -> Option<(String, RepoName)> {
    let path = path.trim_matches('/');
    let segments: Vec<&str> = path.strip_suffix(".git").unwrap_or(path).split('/').collect();
    let [above @ .., owner, name] = segments.as_slice() else { return None };
    let repo = RepoName { owner: (*owner).to_owned(), name: (*name).to_owned() };
    let sub_path = above.iter().flat_map(|segment| ["/", segment]).collect();
    segments.iter().all(|segment| is_name(segment)).then_some((sub_path, repo))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_api_is_on_the_remotes_own_host() {
        use ForgeKind::{GitHub, Gitea};
        for (url, kind, root) in [
            ("http://github.com/a/b", GitHub, "https://api.github.com"),
            ("ssh://git@ssh.github.com:443/a/b", GitHub, "https://api.github.com"),
            ("git@acme.ghe.com:a/b", GitHub, "https://api.acme.ghe.com"),
            ("https://github.com.example/a/b", GitHub, "https://github.com.example/api/v3"),
            ("ssh://git@code.example:2222/a/b", Gitea, "https://code.example/api/v1"),
            ("http://me:pw@code.example:81/git/a/b", Gitea, "http://code.example:81/git/api/v1"),
        ] {
            assert_eq!(RemoteAddress::parse(url).unwrap().api_root(kind), root);
        }
    }

    #[test]
    fn an_ssh_alias_is_its_host_but_a_forges_own_name_stays() {
        let folder = tempfile::tempdir().unwrap();
        let ssh = folder.path().join("ssh");
        let script = "#!/bin/sh\ncase $3 in github*) echo hostname ssh.github.com;; *) echo hostname ssh.corp.test;; esac\n";
        std::fs::write(&ssh, script).unwrap();
        std::fs::set_permissions(&ssh, std::os::unix::fs::PermissionsExt::from_mode(0o755))
            .unwrap();
        let mut env = Environment::default();
        env.set("PATH", folder.path());
        for (url, host) in [
            ("git@github.com-work:a/b.git", "github.com"),
            ("work:a/b", "ssh.corp.test"),
            ("git@git.corp.test:a/b", "git.corp.test"),
            ("https://work/a/b", "work"),
        ] {
            assert_eq!(RemoteAddress::resolve(url, &env).unwrap().host, host);
        }
    }
}
