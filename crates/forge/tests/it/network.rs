//! Redirects, damaged replies, proxies and TLS.

use std::io;
use std::net::{Shutdown, TcpStream};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use baton_core::forge::{ForgeKind, IssueNumber};
use baton_forge::{Error, FailedCheck, Forge, Repository};
use baton_testkit::tools;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::canned::{Canned, REPOSITORY, answer, reply};
use crate::project::{SHOP, address, environment, repo};

const TOKEN: &str = "s3cret";

fn connect(url: &str, variables: &[(&str, &str)]) -> Box<dyn Forge> {
    let env = environment(&[&[("GH_ENTERPRISE_TOKEN", TOKEN)], variables].concat());
    baton_forge::connect(&address(url), Some(ForgeKind::GitHub), &env).unwrap()
}

fn read(url: &str, variables: &[(&str, &str)]) -> Result<Repository, Error> {
    connect(url, variables).repository(&repo(SHOP))
}

fn redirecting(location: &str) -> Canned {
    Canned::replying(&format!("307 Moved\r\nlocation: {location}"), "")
}

#[test]
fn a_redirect_to_another_origin_is_refused() {
    let other = Canned::replying("200 OK", REPOSITORY);
    let port = other.address.port();
    for location in
        [other.url(), format!("//{}/", other.address), format!("https://127.0.0.1:{port}/")]
    {
        let server = redirecting(&location);
        let forge = connect(&server.url(), &[]);
        let write = forge.add_comment(&repo(SHOP), IssueNumber(1), "Hello").unwrap_err();
        for error in [write, forge.repository(&repo(SHOP)).unwrap_err()] {
            assert!(
                error.to_string().contains(&format!(":{port}, which gets no token")),
                "{error}"
            );
        }
    }
    assert_eq!(other.requests(), [""; 0]);
}

#[test]
fn a_log_is_followed_through_other_origins_without_the_token() {
    let last = Canned::replying("200 OK", "the log");
    let middle = redirecting(&last.url());
    let first = redirecting(&middle.url());
    let check =
        FailedCheck { name: "unit".into(), summary: String::new(), url: None, job: Some(1) };

    assert_eq!(connect(&first.url(), &[]).log_tail(&repo(SHOP), &check, 3).unwrap(), "log");
    let has_token = [first, middle, last].map(|server| server.requests()[0].contains(TOKEN));
    assert_eq!(has_token, [true, false, false]);
}

#[test]
fn a_link_to_another_origin_is_not_followed() {
    let other = Canned::replying("200 OK", "[]");
    let link = format!("200 OK\r\nlink: <{}/next>; rel=\"next\"", other.url());
    let first_page = std::sync::Mutex::new(Some(link));
    let server = Canned::serving(move |mut stream| {
        let head = first_page.lock().unwrap().take().unwrap_or("200 OK".into());
        answer(&mut stream, &reply(&head, r#"[{"id": 1}]"#))
    });
    assert_eq!(connect(&server.url(), &[]).comments(&repo(SHOP), IssueNumber(1)).unwrap().len(), 2);
    assert_eq!(other.requests(), [""; 0]);
}

#[test]
fn a_reply_that_makes_no_sense_is_an_outage() {
    let cut_off =
        Canned::serving(|mut stream| answer(&mut stream, &reply("200 OK", REPOSITORY)[..50]));
    for server in [Canned::replying("200 OK", "<html>"), redirecting("/again"), cut_off] {
        let error = read(&server.url(), &[]).unwrap_err();
        assert!(matches!(error, Error::Unavailable { .. }), "{error}");
    }
}

#[test]
fn a_refusal_is_shown_without_the_token_or_control_characters() {
    let server =
        Canned::replying("403 No", r#"{"message": "s3cret\u001b[2J", "errors": ["lacks scope"]}"#);
    let error = read(&server.url(), &[]).unwrap_err().to_string();
    assert!(
        error.ends_with("refused to show repository ann/shop: [token] [2J: lacks scope"),
        "{error}"
    );
}

#[test]
fn a_socks_proxy_is_reported_and_not_bypassed() {
    let server = Canned::replying("200 OK", REPOSITORY);
    let proxy = format!("socks5://{}", server.address);
    let error = read(&server.url(), &[("ALL_PROXY", &proxy)]).unwrap_err();
    assert!(error.to_string().ends_with("SOCKS is not supported"), "{error}");
    assert_eq!(server.requests(), [""; 0]);
}

#[test]
fn a_company_ca_and_proxy_are_used() {
    let folder = tempfile::tempdir().unwrap();
    let server = tls_server(folder.path());
    let (url, target) = (format!("https://{}", server.address), server.address);
    let proxy = Canned::serving(move |mut client| {
        let head = answer(&mut client, "HTTP/1.1 200 OK\r\n\r\n");
        if !head.is_empty() {
            let server = TcpStream::connect(target).unwrap();
            for (from, to) in [(&client, &server), (&server, &client)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                std::thread::spawn(move || {
                    io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Write))
                });
            }
        }
        head
    });
    let (authority, proxy_url) = (folder.path().join("ca.crt"), proxy.url());
    let trusted = ("SSL_CERT_FILE", authority.to_str().unwrap());
    let proxied = ("HTTPS_PROXY", proxy_url.as_str());

    read(&url, &[trusted, proxied]).unwrap();
    let tunnels = proxy.requests();
    assert!(tunnels[0].starts_with(&format!("CONNECT {target} ")) && !tunnels[0].contains(TOKEN));
    read(&url, &[trusted, proxied, ("NO_PROXY", ".example, 127.0.0.1")]).unwrap();
    assert_eq!(proxy.requests(), [""; 0]);
    let error = read(&url, &[]).unwrap_err();
    assert!(error.to_string().contains("certificate"), "{error}");
}

/// Its certificate is signed by `ca.crt` in the folder.
fn tls_server(folder: &Path) -> Canned {
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    for rest in [
        "-subj /CN=authority -keyout ca.key -out ca.crt",
        "-subj /CN=server -keyout server.key -out server.crt -CA ca.crt -CAkey ca.key \
         -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1",
    ] {
        let mut openssl = Command::new(tools::system("openssl"));
        openssl.args(request.split(' ')).args(rest.split(' ')).current_dir(folder);
        assert!(openssl.output().unwrap().status.success());
    }
    let certificate = CertificateDer::from_pem_file(folder.join("server.crt")).unwrap();
    let key = PrivateKeyDer::from_pem_file(folder.join("server.key")).unwrap();
    #[expect(deprecated, reason = "it takes ring, the only provider that is built")]
    let config =
        ServerConfig::builder().with_no_client_auth().with_single_cert(vec![certificate], key);
    let config = Arc::new(config.unwrap());
    Canned::serving(move |stream| {
        let mut stream = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream);
        answer(&mut stream, &reply("200 OK", REPOSITORY))
    })
}
