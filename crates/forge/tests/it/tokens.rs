//! Which token a host gets. For a host that is not on loopback, no request is made.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use baton_core::failure::Hinted;
use baton_core::forge::ForgeKind::{self, GitHub, Gitea};
use baton_forge::{Error, TOKEN_VARIABLES, connect};

use crate::canned::{Canned, REPOSITORY};
use crate::project::{address, environment, repo};

/// The request's path and its token.
fn sent(server: &Canned, kind: Option<ForgeKind>, variables: &[(&str, &str)]) -> Option<String> {
    let forge = connect(&address(&server.url()), kind, &environment(variables)).ok()?;
    forge.repository(&repo("ann/shop")).unwrap();
    let head = server.requests().remove(0);
    let token = head.lines().find_map(|line| line.strip_prefix("authorization: ")).unwrap();
    Some(format!("{} {token}", &head.split(' ').nth(1).unwrap()[..7]))
}

/// A folder with a `gh` that runs this script.
fn fake_gh(script: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("gh");
    fs::write(&program, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(program, fs::Permissions::from_mode(0o755)).unwrap();
    folder
}

#[test]
fn each_variable_serves_only_its_own_hosts() {
    let enterprise = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"].as_slice();
    for (host, kind, gh_host, expected) in [
        ("github.com", None, "", ["GH_TOKEN", "GITHUB_TOKEN"].as_slice()),
        ("github.com", Some(Gitea), "github.com", &["GH_TOKEN", "GITHUB_TOKEN"]),
        ("acme.ghe.com", None, "", &[]),
        ("acme.ghe.com", Some(Gitea), "", &[]),
        ("acme.ghe.com", Some(GitHub), "", enterprise),
        ("code.example", None, "", &[]),
        ("code.example", None, "other.example", &[]),
        ("code.example", None, "Code.example", enterprise),
        ("code.example", Some(GitHub), "", enterprise),
        ("code.example", Some(Gitea), "code.example", &["GITEA_TOKEN"]),
    ] {
        let serving = TOKEN_VARIABLES.iter().copied().filter(|name| {
            let env = environment(&[(name, "secret"), ("GH_HOST", gh_host)]);
            connect(&address(&format!("https://{host}")), kind, &env).is_ok()
        });
        assert_eq!(Vec::from_iter(serving), expected, "{host} as {kind:?}");
    }
}

#[test]
fn the_first_variable_that_is_not_blank_wins_and_gh_comes_last() {
    let (server, gh) = (Canned::replying("200 OK", REPOSITORY), fake_gh("echo from-gh"));
    for (first, second, expected) in [(" a\n", "b", "a"), (" ", "b", "b"), ("", "\n", "from-gh")] {
        let variables = [
            ("GH_ENTERPRISE_TOKEN", first),
            ("GITHUB_ENTERPRISE_TOKEN", second),
            ("PATH", gh.path().to_str().unwrap()),
        ];
        assert_eq!(
            sent(&server, Some(GitHub), &variables),
            Some(format!("/api/v3 Bearer {expected}"))
        );
    }
    assert_eq!(sent(&server, Some(Gitea), &[("GITEA_TOKEN", "c")]).unwrap(), "/api/v1 token c");
}

#[test]
fn gh_is_asked_for_the_host_and_sees_no_token_variable() {
    let server = Canned::replying("200 OK", REPOSITORY);
    let gh = fake_gh(&format!("echo \"$1,$2,$3,$4,${}\"", TOKEN_VARIABLES.join("$")));
    let mut variables = Vec::from_iter(TOKEN_VARIABLES.iter().map(|name| (*name, "leaked")));
    variables.push(("PATH", gh.path().to_str().unwrap()));

    let expected = format!("/api/v3 Bearer auth,token,--hostname,{},", server.address);
    assert_eq!(sent(&server, None, &variables), Some(expected));
    assert_eq!(sent(&server, Some(Gitea), &variables[5..]), None);
}

#[test]
fn without_a_token_the_hint_covers_both_kinds() {
    let gh = fake_gh("echo no-token; exit 1");
    let env = environment(&[("PATH", gh.path().to_str().unwrap())]);
    let error = connect(&address("https://code.example"), None, &env).err().unwrap();
    assert_eq!(error.to_string(), "there is no token for code.example");
    assert_eq!(
        error.hint().unwrap(),
        "for GitHub Enterprise, run `gh auth login --hostname code.example`; for Gitea, put \
         `forge: { kind: gitea }` in your personal config and set GITEA_TOKEN"
    );
}

#[test]
fn a_token_that_fits_no_header_is_refused_unseen() {
    let env = environment(&[("GITEA_TOKEN", "s3cret\nmore")]);
    let error = connect(&address("https://code.example"), Some(Gitea), &env).err().unwrap();
    assert!(matches!(&error, Error::BadToken { hint, .. } if hint.contains("GITEA_TOKEN")));
    assert!(!format!("{error:?}").contains("s3cret"));
}
