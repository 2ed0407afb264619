//! The URL, TLS, the password and the schema.

use baton_testkit::{Postgres, json};

use super::proxy::Proxy;
use super::support::{PERSONAL, URL, assert_no_password, has_local_ledger, machine};
use crate::tasks::by;

#[test]
fn tls_verifies_as_much_as_the_url_asks_for() {
    let postgres = Postgres::with_tls();
    let scene = machine(&postgres.url());
    // The certificate does not name the proxy's address.
    let proxy = Proxy::to(&postgres);
    let (named, unnamed) = (postgres.url(), proxy.url());
    let own = postgres.root_certificate();
    std::fs::copy(&own, scene.path("own ca.pem")).unwrap();
    std::fs::copy(postgres.stranger_certificate(), scene.path("stranger.pem")).unwrap();
    let list = |url: &str, options: &str| {
        by(&scene, "a", "task list").env(URL, format!("{url}?{options}"))
    };

    for (url, options, refusal) in [
        (&named, "sslmode=disable", None),
        (&unnamed, "sslmode=allow", None),
        (&unnamed, "sslmode=prefer", None),
        (&unnamed, "sslmode=require&channel_binding=require", None),
        (&unnamed, "sslmode=verify-ca&sslrootcert=own%20ca.pem", None),
        (&named, "sslmode=verify-full&sslrootcert=own%20ca.pem", None),
        (&unnamed, "sslmode=verify-full&sslrootcert=own%20ca.pem", Some("not valid for name")),
        (&named, "sslmode=require&sslrootcert=stranger.pem", Some("UnknownIssuer")),
        (&named, "sslmode=verify-ca&sslrootcert=stranger.pem", Some("UnknownIssuer")),
        (&named, "sslmode=verify-full", Some("UnknownIssuer")),
        (&named, "sslrootcert=system", Some("UnknownIssuer")),
        (&named, "sslmode=verify-full&sslrootcert=missing.pem", Some("missing.pem")),
        (&named, "sslmode=verify-full&sslrootcert=README.md", Some("holds no certificate")),
    ] {
        let ran = assert_no_password(list(url, options).run());
        assert!(!ran.stderr.contains("unreachable"), "{options}: {}", ran.stderr);
        match refusal {
            None => ran.ok(),
            Some(words) => ran.exits(1).says(words),
        };
    }
    list(&named, "sslmode=verify-full").env("SSL_CERT_FILE", &own).ok();
}

#[test]
fn a_refusal_names_its_cause_but_not_the_password_and_nothing_goes_local() {
    let postgres = Postgres::new();
    let (url, password) = (postgres.url(), Postgres::PASSWORD);
    let scene = machine(&url);
    let begin = || by(&scene, "a", "begin --new-task Dates");
    for (url, words) in [
        (url.replace(password, &format!("{password}x")), "password authentication failed"),
        (format!("{url}x"), "createdb"),
        (format!("{url}?sslmode=require"), "does not support TLS"),
        (format!("{url}?sslmode=strict"), "verify-full"),
        (url.replace(password, &format!("a@{password}")), "%40"),
        (url.replace("postgres://", ""), "MEMPROVE_LEDGER_URL can't be used"),
    ] {
        assert_no_password(begin().env(URL, url).run()).exits(1).says(words);
    }
    for config in [
        format!("ledger: {url}"),
        format!("ledger:\n  url:{url}"),
        format!("ledger:\n  url: \"{url}"),
        format!("ledger:\n  url: [{url}]"),
        format!("ledger:\n  uri: {url}"),
        format!("ledger: {{url:{url}}}"),
        format!("ledger:\n  url: {url}\nbudget: [oops"),
    ] {
        scene.write(scene.home().join(PERSONAL), config);
        assert_no_password(begin().env_remove(URL).run()).exits(1).says("config.yaml:");
    }

    scene.write(scene.home().join(PERSONAL), format!("ledger:\n  url: {url}"));
    begin().env_remove(URL).ok();
    scene.sh("cd ~/.config/loopkeep && mv config.yaml config.yml").ok();
    begin().env_remove(URL).run().exits(1).says("rename it to config.yaml");
    by(&scene, "a", "run -- printenv MEMPROVE_LEDGER_URL").ok();
    assert_no_password(by(&scene, "a", "ledger export").ok()).says("[masked]");
    assert_no_password(by(&scene, "a", "doctor").run()).says(&format!(
        "{}/postgres, has 1 Task of the project example.invalid/acme/app",
        postgres.address()
    ));

    postgres.sql("UPDATE baton.format SET version = 99");
    by(&scene, "a", "end").run().exits(1).says("has format 99").says("upgrade Baton");
    assert_eq!(postgres.sql("SELECT version FROM baton.format"), "99");
    assert!(!has_local_ledger(&scene));
}

#[test]
fn a_role_that_owns_only_the_schema_can_serve_the_mcp_tools() {
    let postgres = Postgres::new();
    postgres.sql(&format!("CREATE ROLE ci LOGIN PASSWORD '{}'", Postgres::PASSWORD));
    let scene = machine(&postgres.url().replace("//baton:", "//ci:"));
    by(&scene, "a", "task list").run().exits(1).says("permission denied").says("schema `baton`");
    postgres.sql("CREATE SCHEMA baton AUTHORIZATION ci");

    let mut server = by(&scene, "a", "mcp serve").stdin_open().spawn();
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    server.send(json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}));
    server.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    let call = json!({"name": "begin", "arguments": {"new_task": "Dates"}});
    server.send(json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}));
    server.wait_for("Began Session 1 of Task 1");
}
