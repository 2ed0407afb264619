//! The same connection string, given to the real `psql` and to Baton.

use baton_testkit::{Postgres, Scene};

use super::support::{URL, assert_no_password, machine};
use crate::tasks::by;

const ACCEPTED: Option<&str> = None;

/// Both accept `connection`, or both refuse it and Baton says `refusal`.
#[track_caller]
fn check(scene: &Scene, connection: &str, refusal: Option<&str>) {
    let psql = Postgres::psql_accepts(connection, &scene.home(), &scene.path(""));
    assert_eq!(psql, refusal.is_none(), "psql on {connection}");
    let ran = assert_no_password(by(scene, "a", "task list").env(URL, connection).run());
    assert_eq!(ran.code == 0, psql, "{connection}: {}", ran.stderr);
    assert!(ran.stderr.contains(refusal.unwrap_or_default()), "{connection}: {}", ran.stderr);
}

/// Defines `issue NAME SUBJECT ISSUER [EXTENSIONS [DAYS]]`. Without extensions it makes X.509 v1.
const ISSUE: &str = r#"
v1=$(openssl req -help 2>&1 | grep -o -e -x509v1 | head -1)
issue() {
    openssl req -new -newkey ${key:-ec -pkeyopt ec_paramgen_curve:P-256} -nodes -subj "/CN=$2" -keyout $1.key -out $1.csr
    signer="-CA $3.crt -CAkey $3.key"
    if [ $1 = $3 ]; then signer="-key $1.key"; fi
    if [ -n "$4" ]; then
        printf "$4\n" > $1.ext
        openssl x509 -req -in $1.csr $signer -days ${5:-2} -extfile $1.ext -out $1.crt
    elif [ -n "$v1" ]; then
        openssl req -x509v1 -config /dev/null -in $1.csr $signer -days ${5:-2} -out $1.crt
    else
        openssl x509 -req -in $1.csr $signer -days ${5:-2} -out $1.crt
    fi
    [ -n "$4" ] || openssl x509 -in $1.crt -noout -text | grep -q 'Version: 1'
}
"#;

/// Restarts the server with the certificate `own` that `script` issues, and `chain` after it.
fn serve(postgres: &mut Postgres, script: &str, chain: &str) {
    let install = format!("cat own.crt {chain} > data/server.crt; cp own.key data/server.key");
    postgres.sh(&format!("{ISSUE}\n{script}\n{install}"));
    postgres.restart();
}

/// Connects to the server's address, whatever `host` is.
fn to_host(postgres: &Postgres, host: &str, root: &str, rest: &str) -> String {
    let (address, root) = (postgres.address().ip(), postgres.path(root));
    format!(
        "{}?host={host}&hostaddr={address}&sslrootcert={}&{rest}",
        postgres.url(),
        root.display()
    )
}

#[test]
fn a_version_1_certificate_is_checked_as_far_as_the_mode_says() {
    let mut postgres = Postgres::with_tls();
    let scene = machine(&postgres.url());
    for key in ["", "key=rsa:2048"] {
        serve(&mut postgres, &format!("{key}\nissue own db.test ca"), "");
        for version in ["TLSv1.2", "TLSv1.3"] {
            let options = format!("ssl_max_protocol_version={version}&channel_binding=require");
            check(&scene, &format!("{}?sslmode=require&{options}", postgres.url()), ACCEPTED);
        }
        for (host, root, mode, refusal) in [
            ("db.test", "ca.crt", "verify-full", ACCEPTED),
            ("other.test", "ca.crt", "verify-ca", ACCEPTED),
            ("other.test", "ca.crt", "verify-full", Some("only the common name \"db.test\"")),
            ("db.test", "stranger.crt", "verify-ca", Some("UnknownIssuer")),
        ] {
            check(&scene, &to_host(&postgres, host, root, &format!("sslmode={mode}")), refusal);
        }
    }
    std::fs::create_dir(scene.home().join(".postgresql")).unwrap();
    std::fs::copy(postgres.path("ca.crt"), scene.home().join(".postgresql/root.crt")).unwrap();
    check(&scene, &format!("{}?sslmode=verify-ca", postgres.url()), ACCEPTED);
}

#[test]
fn chains_and_common_names_pass_only_where_psql_takes_them() {
    let mut postgres = Postgres::with_tls();
    let scene = machine(&postgres.url());
    let (authority, leaf) = ("basicConstraints=CA:TRUE", "basicConstraints=CA:FALSE");
    let under =
        |extensions: &str| format!("issue mid mid ca '{extensions}'; issue own db.test mid");
    let (may_not, constrained) =
        (Some("may not sign"), "\\nnameConstraints=permitted;DNS:corp.test");
    for (script, chain, root, refusal) in [
        ("issue own db.test own".into(), "", "own.crt", ACCEPTED),
        ("issue old old old; issue own db.test old".into(), "", "old.crt", ACCEPTED),
        (format!("issue own db.test ca {leaf}"), "", "ca.crt", ACCEPTED),
        (format!("issue own db.test ca {authority}"), "", "ca.crt", ACCEPTED),
        (under(authority), "mid.crt", "ca.crt", ACCEPTED),
        (under(leaf), "mid.crt", "ca.crt", may_not),
        (under(""), "mid.crt", "ca.crt", may_not),
        (under(&format!("{authority}\\nkeyUsage=digitalSignature")), "mid.crt", "ca.crt", may_not),
        (
            format!(
                "issue top top ca {authority},pathlen:0; issue mid mid top {authority}; issue own db.test mid"
            ),
            "mid.crt top.crt",
            "ca.crt",
            may_not,
        ),
        (
            format!("{} {leaf}", under(&format!("{authority}{constrained}"))),
            "mid.crt",
            "ca.crt",
            Some("name constraints"),
        ),
        // It has the authority's name, and not its key.
        (
            "issue fake authority fake; issue own db.test fake".into(),
            "fake.crt",
            "ca.crt",
            Some("certificate"),
        ),
        (
            "issue own db.test ca subjectAltName=DNS:other.test".into(),
            "",
            "ca.crt",
            Some("it is for \"other.test\""),
        ),
        (
            format!("issue own db.test ca '{authority}\\nextendedKeyUsage=clientAuth'"),
            "",
            "ca.crt",
            Some("InvalidPurpose"),
        ),
        ("issue own db.test ca '' -1".into(), "", "ca.crt", Some("Expired")),
    ] {
        println!("{script}");
        serve(&mut postgres, &script, chain);
        check(&scene, &to_host(&postgres, "db.test", root, "sslmode=verify-full"), refusal);
    }
}

#[test]
fn libpqs_parameters_and_forms_connect() {
    let postgres = Postgres::with_tls();
    let (url, password) = (postgres.url(), Postgres::PASSWORD);
    let scene = machine(&url);
    for options in [
        "gssencmode=disable&client_encoding=UTF8&keepalives_count=3&target_session_attrs=primary",
        "gssencmode=prefer&client_encoding=LATIN1&krbsrvname=postgres&gsslib=gssapi",
        "keepalives=1&keepalives_idle=30&keepalives_interval=5&tcp_user_timeout=9000",
        "connect_timeout=0&fallback_application_name=me@work&options=-c%20geqo%3Doff",
        "sslcompression=0&sslsni=0&ssl_min_protocol_version=TLSv1.3&requirepeer=postgres",
        "sslcert=missing.crt&sslpassword=unused&replication=off&sslcrl=&",
        "ssl=true&channel_binding=require",
        "requiressl=1",
    ] {
        check(&scene, &format!("{url}?{options}"), ACCEPTED);
    }
    check(&scene, &format!("{url}?gssencmode=require"), Some("GSSAPI"));
    check(&scene, &format!("{url}?keepalives_count=many"), Some("keepalives_count"));
    check(&scene, &format!("{url}?colour=red"), Some("`colour`"));

    let (ip, port) = (postgres.address().ip(), postgres.address().port());
    let login = format!("port={port} user=baton dbname = 'postgres'");
    let folder = postgres.path("");
    for place in [
        format!("host={ip}"),
        format!("hostaddr={ip} sslmode=require"),
        format!("host={} sslmode=require", folder.display()),
    ] {
        check(&scene, &format!("{place} {login} password={password}"), ACCEPTED);
    }

    let service = format!(
        "# Ours\n[team]\nhost={ip}\nport={port}\nuser=baton\ndbname=none\n[next]\nport=1\n"
    );
    scene.write(scene.home().join(".pg_service.conf"), service);
    let passwords = format!("other:*:*:*:wrong\r\n{ip}:{port}:*:baton:{password}\r\n");
    scene.write(scene.home().join(".pgpass"), passwords);
    check(&scene, "service=team dbname=postgres", Some("only you can read"));
    scene.sh("chmod 600 ~/.pgpass").ok();
    check(&scene, "service=team dbname=postgres", ACCEPTED);
    scene.sh("mv ~/.pgpass passwords").ok();
    check(&scene, "postgres:///postgres?service=team&passfile=passwords", ACCEPTED);
}

#[test]
fn the_servers_rules_may_ask_for_a_client_certificate_or_for_no_tls() {
    let mut postgres = Postgres::with_tls();
    let scene = machine(&postgres.url());
    postgres.sh(&format!(
        "{ISSUE}\nissue client baton ca; cp ca.crt data
         openssl pkey -in client.key -aes256 -passout pass:word -out locked.key
         echo \"ssl_ca_file = 'ca.crt'\" >> data/postgresql.auto.conf
         printf 'hostssl postgres all all cert\\nhostnossl template1 all all trust\\n' > data/pg_hba.conf"
    ));
    postgres.restart();
    for file in ["client.crt", "client.key", "locked.key"] {
        std::fs::copy(postgres.path(file), scene.path(file)).unwrap();
    }
    let server = format!("postgres://baton@{}", postgres.address());
    let with_certificate = format!("{server}/postgres?sslcert=client.crt");

    check(&scene, &format!("{server}/postgres"), Some("client certificate"));
    check(&scene, &format!("{with_certificate}&sslkey=client.key"), ACCEPTED);
    check(&scene, &format!("{with_certificate}&sslkey=locked.key&sslpassword=x"), Some("decrypt"));
    check(&scene, &format!("{server}/template1"), ACCEPTED);
    check(&scene, &format!("{server}/template1?sslmode=require"), Some("pg_hba.conf"));
}

#[test]
fn target_session_attrs_chooses_among_the_hosts() {
    let (primary, mut standby) = (Postgres::new(), Postgres::new());
    let scene = machine(&primary.url());
    // Each has a Task of its own, which shows who answered.
    for (server, title) in [(&primary, "Primary"), (&standby, "Standby")] {
        by(&scene, "a", &format!("begin --new-task {title}")).env(URL, server.url()).ok();
    }
    standby.sh("touch data/standby.signal");
    standby.restart();
    let url = |servers: &[&Postgres], target: &str| {
        let hosts: Vec<_> = servers.iter().map(|server| server.address().to_string()).collect();
        let (password, hosts) = (Postgres::PASSWORD, hosts.join(","));
        format!("postgres://baton:{password}@{hosts}/postgres?target_session_attrs={target}")
    };
    for (servers, target, chosen) in [
        ([&standby, &primary], "any", "Standby"),
        ([&standby, &primary], "primary", "Primary"),
        ([&standby, &primary], "read-write", "Primary"),
        ([&primary, &standby], "standby", "Standby"),
        ([&primary, &standby], "read-only", "Standby"),
        ([&primary, &standby], "prefer-standby", "Standby"),
    ] {
        by(&scene, "a", "task list").env(URL, url(&servers, target)).ok().says(chosen);
    }
    check(&scene, &url(&[&primary], "prefer-standby"), ACCEPTED);
    check(&scene, &url(&[&primary], "standby"), Some("no standby"));
    check(&scene, &url(&[&standby, &standby], "primary"), Some("it is a standby"));
    let write = by(&scene, "b", "begin --new-task More").env(URL, url(&[&standby], "any"));
    write.run().exits(1).says("target_session_attrs=read-write");
}
