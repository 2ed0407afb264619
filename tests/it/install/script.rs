//! `scripts/package`, and the install script against a local server.

use baton_testkit::{Cmd, Running, Scene, bash, text, tools};

use crate::runs::support::assert_has;

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// Serves the folder `release` beside the project.
struct Server<'a> {
    scene: &'a Scene,
    url: String,
    _process: Running,
}

impl<'a> Server<'a> {
    fn start(scene: &'a Scene) -> Self {
        let serve = "exec python3 -u -m http.server --bind 127.0.0.1 --directory ../release 0";
        let process = scene.sh(serve).spawn();
        process.wait_for("/) ...");
        let url = process.stdout().split(['(', ')']).nth(1).unwrap().to_owned();
        Self { scene, url, _process: process }
    }

    /// The script as a pipe gives it to `sh`, for a prefix that does not exist yet.
    fn install(&self, options: &str) -> Cmd {
        let script = self.scene.read(format!("{REPOSITORY}/scripts/install.sh"));
        let line =
            format!("sh -s -- --from {} --prefix \"$HOME/my apps/baton\" {options}", self.url);
        self.scene.sh(&line).stdin(script)
    }
}

fn package(scene: &Scene) -> Cmd {
    let script = scene.command(format!("{REPOSITORY}/scripts/package"));
    script.args(["--no-deb", "--output", "../release", "--programs"])
}

fn target() -> String {
    format!("{}-unknown-linux-gnu", std::env::consts::ARCH)
}

/// A release whose programs are shell scripts, with one more file.
fn small_release(scene: &Scene, version: &str, file: &str) {
    let name = format!("baton-{version}-{}", target());
    let script = format!(
        "set -e; rm -rf ../release/*; mkdir -p ../release/{name}; cd ../release/{name}
        mkdir -p bin share/doc/baton $(dirname {file}); touch {file} share/doc/baton/files
        echo 'echo lk {version} # BATON_AGENT_SOCKET' | tee bin/lk >bin/memprove; chmod +x bin/*
        find bin share -type f >share/doc/baton/files
        cd ..; tar czf {name}.tar.gz {name}; sha256sum *.gz >SHA256SUMS"
    );
    scene.sh(&script).ok();
}

fn home_files(scene: &Scene) -> String {
    scene.sh("cd; find . -type d -print -o -exec cksum {} + | sort").ok().stdout
}

#[test]
fn the_archive_installs_is_replaced_under_a_live_run_and_uninstalls() {
    let scene = Scene::new();
    // Debug programs are large, and slow to compress well.
    let archive = package(&scene).arg(tools::binaries()).env("GZIP", "-1").ok().stdout;
    let server = Server::start(&scene);
    ["lk", "memprove"].into_iter().for_each(|name| scene.unlink(name));
    let user = |line: &str| scene.sh(&format!("PATH=\"$HOME/my apps/baton/bin:$PATH\"; {line}"));

    server.install("").ok().says("is not on your PATH");
    user("lk doctor").ok().says("my apps/baton/bin/memprove");
    assert!(scene.home().join("my apps/baton/share/man/man1/lk-uninstall.1").exists());

    let (reply, held) = bash("memprove pack && touch done.txt").held();
    scene.model.script([reply, text("Done.")]);
    user("lk run --detach -p Go.").ok();
    held.wait_until_reached();
    server.install("").ok().says("Live runs go on");
    held.release();
    user("lk wait last && test -f \"$(lk path last)/done.txt\"").ok();

    user("lk uninstall --yes").ok().says("git merge loopkeep/run_000001");
    assert_eq!(scene.sh("find ~/'my apps' ! -type d -o -path '*/doc/baton'").ok().stdout, "");
    assert!(!scene.state().exists());
    assert_binstall_finds_the_programs(&scene, archive.trim());
}

fn assert_binstall_finds_the_programs(scene: &Scene, archive: &str) {
    let manifest = scene.read(format!("{REPOSITORY}/Cargo.toml"));
    let filled = |key: &str| {
        let template = manifest.lines().find_map(|line| line.strip_prefix(key)).unwrap();
        (template.trim_matches([' ', '=', '"']).replace("{ name }", env!("CARGO_PKG_NAME")))
            .replace("{ version }", env!("CARGO_PKG_VERSION"))
            .replace("{ target }", &target())
    };
    assert_eq!(filled("pkg-url").rsplit('/').next(), archive.rsplit('/').next());
    let programs = ["lk", "memprove"].map(|name| filled("bin-dir").replace("{ bin }", name));
    scene.command("tar").args(["tzf", archive]).args(programs).ok();
}

#[test]
fn programs_that_need_a_newer_glibc_are_not_packaged() {
    let scene = Scene::new();
    // This function came with glibc 2.36.
    scene.write("new.c", "unsigned arc4random(void); int main(void) { return arc4random(); }");
    scene.write("symbols", "GLIBC_2.36 { global: arc4random; };");
    scene.write("libc.c", "unsigned arc4random(void) { return 0; }");
    let build = "cc -shared -o new.so libc.c -Wl,--version-script=symbols,-soname=libm.so.6 &&
        cc -o lk new.c new.so && cp lk memprove";
    scene.sh(build).ok();

    package(&scene).arg(".").run().exits(1).says("need glibc 2.36, and must run on 2.35");
    assert!(!scene.exists("../release"));
}

#[test]
fn a_failed_install_names_its_cause_and_leaves_nothing() {
    let scene = Scene::new();
    let (server, before) = (Server::start(&scene), home_files(&scene));
    let resum = "sha256sum *.gz >SHA256SUMS";
    for (damage, cause) in [
        ("echo more >>$(ls *.gz)".into(), "but SHA256SUMS says".into()),
        ("sed -i s/linux-gnu/other/ SHA256SUMS".into(), format!("no archive for {}", target())),
        ("rm *.gz".into(), "could not get http".into()),
        ("rm SHA256SUMS".into(), "could not get http".into()),
        (format!("echo text >$(ls *.gz); {resum}"), "could not unpack".into()),
        (
            format!("echo false >$(ls */bin/lk); tar czf *.gz */; {resum}"),
            "do not run on this system".into(),
        ),
    ] {
        small_release(&scene, "1.0.0", "share/one");
        scene.sh(&damage).cwd("../release").ok();
        server.install("").run().exits(1).says(&cause);
        assert_eq!(home_files(&scene), before, "{damage}");
    }
    scene.sh(&format!("sh {REPOSITORY}/scripts/install.sh")).run().exits(1).says("--from URL");
}

#[test]
fn a_mac_gets_its_own_archive_and_wget_will_do() {
    let scene = Scene::new();
    small_release(&scene, "1.0.0", "share/one");
    let server = Server::start(&scene);
    let uname = "#!/bin/sh\nif [ $1 = -s ]; then echo Darwin; else echo arm64; fi\n";
    scene.write_executable(scene.bin().join("uname"), uname);
    server.install("").run().exits(1).says("no archive for aarch64-apple-darwin");

    let prepare = "mv *.gz baton-1.0.0-aarch64-apple-darwin.tar.gz; sha256sum *.gz >SHA256SUMS
        for it in sh wget grep tail sha256sum mkdir mktemp tar gzip sort mv rm sed; do
            ln -s $(command -v $it) ../bin
        done";
    scene.sh(prepare).cwd("../release").ok();
    server.install("").env("PATH", scene.bin()).ok().says("Installed Baton 1.0.0");
}

#[test]
fn an_upgrade_replaces_the_old_files_or_none_and_never_anothers_program() {
    let scene = Scene::new();
    let (server, prefix) = (Server::start(&scene), scene.home().join("my apps/baton"));
    small_release(&scene, "1.0.0", "share/one");
    scene.write(prefix.join("bin/lk"), "loopkeep");
    server.install("").run().exits(1).says("not from a release of Baton");
    let path = format!("{}:{}/bin", scene.env()["PATH"].display(), prefix.display());
    let forced = server.install("--force").env("PATH", path).ok();
    forced.says("Another lk comes first").says("lk doctor");

    small_release(&scene, "2.0.0", "share/a/two");
    scene.write(prefix.join("share/a"), "in the way");
    let before = home_files(&scene);
    server.install("").run().exits(1).says("could not create");
    assert_eq!(home_files(&scene), before);

    std::fs::remove_file(prefix.join("share/a")).unwrap();
    server.install("").ok();
    assert_has(&scene.read(prefix.join("bin/memprove")), &["2.0.0"]);
    assert!(prefix.join("share/a/two").exists() && !prefix.join("share/one").exists());

    scene.write(prefix.join("bin/memprove"), "put here later");
    server.install("").run().exits(1).says("memprove is not from a release of Baton");
}

#[test]
fn a_prefix_can_be_spelt_in_the_usual_ways() {
    let scene = Scene::new();
    let server = Server::start(&scene);
    small_release(&scene, "1.0.0", "share/one");

    server.install("--prefix='~/apps'").ok();
    server.install("--prefix ./new/../here/").ok();

    assert!(scene.home().join("apps/bin/lk").exists() && scene.path("here/bin/lk").exists());
}
