//! Who gets in.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;

use baton_testkit::{Scene, bash, wait_until};

use super::address;
use crate::runs::support::{ASK_ON_TOUCH, Run, assert_has, assert_lacks, scene_with_policy};

fn host_and_token(address: &str) -> (&str, &str) {
    address.strip_prefix("http://").unwrap().split_once("/?token=").unwrap()
}

/// The whole response.
fn ask(host: &str, request: &str, headers: &[&str], body: &str) -> String {
    let mut stream = TcpStream::connect(host).unwrap();
    let (headers, length) = (headers.join("\r\n"), body.len());
    // The app may refuse before it has read everything.
    let _ = stream.write_all(
        format!(
            "{request} HTTP/1.1\r\n{headers}\r\nConnection: close\r\nContent-Length: {length}\r\n\
             Content-Type: application/x-www-form-urlencoded\r\n\r\n{body}"
        )
        .as_bytes(),
    );
    let mut response = String::new();
    let _ = stream.read_to_string(&mut response);
    response
}

#[test]
fn a_request_without_the_token_or_from_elsewhere_changes_nothing() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    let address = address(&scene);
    let (host, token) = host_and_token(&address);
    let show = format!("cat {}/app.json\nlk app --print-url\n", scene.state().display());
    scene.write("show.sh", show);
    scene.commit("Add a script");
    scene.model.script([bash("touch held"), bash("sh show.sh")]);
    let run = Run::start(&scene, "Make a file.");
    let seq = run.wait_for_item("approval");
    let (own, origin) = (&*format!("Host: {host}"), &*format!("Origin: http://{host}"));
    let cookie = &*format!("Cookie: other=é; baton={token}");

    let signed_in = ask(host, &format!("GET /?token={token}"), &[own], "");
    let base = signed_in.lines().find_map(|line| line.strip_prefix("location: ")).unwrap();
    assert_has(&signed_in, &["HttpOnly", "SameSite=", &format!("Path={base};")]);
    for path in ["", "runs", "runs/1", "events", "app.js", "nowhere", "?token=", "?token=0"] {
        let refused = ask(host, &format!("GET {base}{path}"), &[own], "");
        assert_has(&refused, &["401 Unauthorized", "`lk app`"]);
        assert_lacks(&refused, &[token, base]);
    }
    let (approve, body) = (format!("POST {base}inbox/{seq}"), "choice=approve");
    let refusals: [(&[&str], &str); 7] = [
        (&[own, origin], "401"),
        (&[own, origin, "Cookie: baton="], "401"),
        (&[own, cookie], "403"),
        (&[own, cookie, "Origin: null"], "403"),
        (&[own, cookie, "Origin: http://127.0.0.1:1"], "403"),
        (&[own, cookie, "Origin: https://example.invalid"], "403"),
        (&["Host: example.invalid", cookie, "Origin: http://example.invalid"], "403"),
    ];
    for (headers, status) in refusals {
        assert_has(&ask(host, &approve, headers, body), &[&format!("HTTP/1.1 {status}")]);
    }
    let long = format!("{body}&text={}", "x".repeat(400_000));
    assert_has(&ask(host, &approve, &[own, cookie, origin], &long), &["HTTP/1.1 413"]);
    let page = ask(host, &format!("GET {base}inbox/{seq}?{body}"), &[own, cookie], "");
    assert_has(&page, &["touch held", "content-security-policy: default-src 'none'"]);
    assert_lacks(&page, &[token]);
    assert_eq!(run.inbox("approval").len(), 1);

    assert_has(&ask(host, &approve, &[own, cookie, origin], body), &["200 OK"]);
    assert_has(&ask(host, &approve, &[own, cookie, origin], body), &["no longer open"]);
    run.completes();
    assert!(run.path("held").exists());
    let agents_try = scene.model.last().last_tool_result().text;
    assert_has(&agents_try, &["No such file", "this command is the person's"]);
    assert_lacks(&agents_try, &[token]);
}

#[test]
fn the_token_is_in_no_argument_list_and_is_new_if_another_program_had_the_port() {
    let scene = Scene::new();
    scene.write_executable(
        scene.bin().join("xdg-open"),
        "#!/bin/sh\necho \"$@\" > o; mv o opened\n",
    );

    let ran = scene.lk(["app"]).ok();

    wait_until("the browser to be opened", || scene.exists("opened"));
    let (first, door) = (address(&scene), scene.read("opened"));
    let (host, token) = host_and_token(&first);
    assert_lacks(&[&*door, &ran.stdout, &ran.stderr].concat(), &[token]);
    assert!(scene.processes_with(token).is_empty());
    assert_has(&scene.read(door.trim()), &[&first]);
    assert_eq!(std::fs::metadata(door.trim()).unwrap().permissions().mode() & 0o777, 0o600);

    scene.lk(["daemon", "stop"]).ok();
    let _other = TcpListener::bind(host).unwrap();
    assert_lacks(&address(&scene), &[host, token]);
}
