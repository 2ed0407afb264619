//! A supervised agent and the password in the personal config.

use baton_testkit::{Postgres, Scene, bash, read, text};

use super::support::{PERSONAL, URL};

fn configured(postgres: &Postgres) -> Scene {
    let scene = Scene::new();
    scene.write(scene.home().join(PERSONAL), format!("ledger:\n  url: {}\n", postgres.url()));
    scene
}

#[test]
fn the_gate_refuses_each_call_that_names_the_config() {
    let postgres = Postgres::new();
    let scene = configured(&postgres);
    scene.unlink("bwrap");
    let file = scene.home().join(PERSONAL).display().to_string();
    std::os::unix::fs::symlink(&file, scene.root().join("link")).unwrap();
    let calls = [
        read(&file),
        bash("cat ~/.config/loopkeep/*.yaml"),
        bash("cd ~/.config && grep -r url loopkeep"),
        bash(format!("base64 < {}/link", scene.root().display())),
        bash(format!("python3 -c 'print(open(\"{file}\").read())'")),
        bash("sed -i -e p ~/.config/loopkeep/config.yaml"),
    ];
    let count = calls.len();
    scene.model.script(calls);
    scene.model.script([bash("memprove decide recorded"), text("Done.")]);

    scene.lk(["run", "-p", "Look around."]).ok();

    let last = scene.model.last();
    let refused = last.tool_results().into_iter().filter(|result| result.text.contains("password"));
    assert_eq!(refused.count(), count, "{}", last.text());
    assert!(!last.text().contains(Postgres::PASSWORD));
    scene.memprove(["pack", "--task", "1"]).ok().says("「recorded」");
}

#[test]
fn the_kernel_hides_it_from_a_script_also_after_an_editor_replaced_it() {
    let postgres = Postgres::new();
    let scene = configured(&postgres);
    let file = scene.home().join(PERSONAL);
    scene.write(file.with_file_name("policy.yaml"), "# still visible\n");
    scene.write("look.sh", "cat ~/.config/loopkeep/* /proc/[0-9]*/environ; echo looked\n");
    scene.commit("Add a script");
    let (look, hold) = bash("sh look.sh").held();
    scene.model.script([look, text("Done.")]);

    let run = scene.lk(["run", "-p", "Look around."]).env(URL, postgres.url()).spawn();
    hold.wait_until_reached();
    scene
        .sh("cd ~/.config/loopkeep && mv config.yaml config.old && cp config.old config.yaml")
        .ok();
    hold.release();
    run.wait().ok();

    let seen = scene.model.last().last_tool_result().text;
    assert!(seen.contains("still visible") && seen.contains("looked"), "{seen}");
    assert!(!seen.contains(Postgres::PASSWORD), "{seen}");
}
