//! What a remote's URL says.

use baton_core::forge::ForgeKind;
use baton_forge::RemoteAddress;

fn parse(url: &str) -> RemoteAddress {
    RemoteAddress::parse(url).unwrap_or_else(|| panic!("{url} names no forge"))
}

#[test]
fn each_form_of_url_gives_its_host_and_repository() {
    for (url, host) in [
        ("https://github.com/ann/shop", "github.com"),
        ("HTTPS://GitHub.com:443/ann/shop.git/", "github.com"),
        ("https://ann:s3cret@x@code.example:8443/ann/shop.git", "code.example:8443"),
        ("http://code.example:80/ann/shop/", "code.example"),
        ("http://[::1]:3000/git/ann/shop.git", "[::1]:3000"),
        ("ssh://git@code.example:2222/ann/shop.git", "code.example"),
        ("ssh://git@ssh.github.com:443/ann/shop.git", "github.com"),
        ("git@github.com:ann/shop.git", "github.com"),
        ("code.example:/ann/shop", "code.example"),
        ("git@[::1]:ann/shop", "[::1]"),
    ] {
        let address = parse(url);
        assert_eq!((address.host.as_str(), address.repo.to_string()), (host, "ann/shop".into()));
        assert!(!format!("{address:?}").contains("s3cret"));
    }
}

#[test]
fn a_path_or_a_doubtful_url_names_no_forge() {
    for url in [
        "",
        "/srv/ann/shop.git",
        "../ann/shop",
        "./a:ann/shop",
        "file:///ann/shop",
        "ext::ssh ann/shop",
        "server:/srv/git/shop.git",
        "https://code.example/shop",
        "https://code.example/ann/..",
        "https://code.example:port/ann/shop",
        "https://code.example#@github.com/ann/shop",
        "https://code.example/ann/shop?x=1",
        "ssh://--help/ann/shop",
    ] {
        assert_eq!(RemoteAddress::parse(url), None, "{url}");
    }
}

#[test]
fn a_forge_is_the_same_over_ssh_and_https() {
    let origin = parse("https://code.example/ann/shop");
    assert!(origin.is_same_forge(&parse("git@code.example:bob/store.git")));
    for other in ["https://code.example:8443/a/b", "https://code.example/git/a/b", "a.example:a/b"]
    {
        assert!(!origin.is_same_forge(&parse(other)), "{other}");
    }
}

#[test]
fn only_the_hosted_services_are_known_by_their_host() {
    let kind = |host| parse(&format!("https://{host}/ann/shop")).kind();
    assert_eq!(["github.com", "acme.ghe.com"].map(kind), [Some(ForgeKind::GitHub); 2]);
    assert_eq!(["github.com.example", "notghe.com", "github.acme.example"].map(kind), [None; 3]);
}
