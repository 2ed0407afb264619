//! A server that is away, silent, or cut off before it answers.

use std::net::TcpListener;

use baton_testkit::{Postgres, wait_until};

use super::proxy::{Fault, Proxy};
use super::support::{URL, assert_no_password, has_local_ledger, machine};
use crate::tasks::{by, column};

const WRITE: &str = "SELECT baton.store(";

#[test]
fn without_its_server_the_hook_says_so_and_a_write_fails_and_stays_unwritten() {
    let mut postgres = Postgres::new();
    let scene = machine(&postgres.url());
    by(&scene, "a", "begin --new-task Dates").ok();

    let proxy = Proxy::to(&postgres);
    proxy.arm("task_numbers", Fault::Silence);
    let stalled = by(&scene, "a", "pack").env(URL, proxy.url()).spawn();
    wait_until("the statement that gets no answer", || proxy.has_triggered());
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let mute_url = Postgres::url_at(mute.local_addr().unwrap());
    let hook = by(&scene, "a", "hook session-start").env(URL, mute_url);
    assert_no_password(hook.ok())
        .says("could not show this project's Task")
        .says("no answer within");
    stalled.wait().exits(1).says("is unreachable: no answer within 10s");

    postgres.stop();
    let unreachable = format!("ledger at {}/postgres is unreachable", postgres.address());
    assert!(
        assert_no_password(by(&scene, "a", "hook session-start").ok())
            .stdout
            .contains(&unreachable)
    );
    for line in ["checkpoint create --open lost", "begin --new-task Other"] {
        assert_no_password(by(&scene, "a", line).run())
            .exits(1)
            .says(&unreachable)
            .says("nothing was recorded");
    }
    by(&scene, "a", "run -- touch ran").run().exits(125);
    assert_no_password(by(&scene, "a", "doctor").run()).exits(1).says(&unreachable);
    assert!(!scene.exists("ran") && !has_local_ledger(&scene));

    postgres.start();
    by(&scene, "a", "checkpoint create --open kept").ok();
    assert_eq!(column(&scene, "statements", &["text"]), ["kept"]);
}

#[test]
fn a_write_whose_reply_is_lost_is_acknowledged_and_recorded_once() {
    let postgres = Postgres::new();
    let proxy = Proxy::to(&postgres);
    let scene = machine(&proxy.url());
    for line in ["begin --new-task Dates", "run -- true", "checkpoint create --open once", "end"] {
        proxy.arm(WRITE, Fault::DropReply);
        by(&scene, "a", line).ok();
        assert!(proxy.has_triggered(), "{line}");
        by(&scene, "a", line).env_remove(URL).ok();
    }
    assert_eq!(column(&scene, "statements", &["text"]), ["once"]);
    assert_eq!(column(&scene, "sessions", &["state"]), ["ended"]);
    let undisturbed = by(&scene, "a", "ledger verify").env_remove(URL).ok().stdout;
    assert_eq!(by(&scene, "a", "ledger verify").ok().stdout, undisturbed);
}
