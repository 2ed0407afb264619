//! The manual against the product.

use std::path::{Path, PathBuf};

use baton_testkit::Scene;

const HEAD: &str = "# Command reference

Results go to standard output, and progress and errors to standard error. Exit codes are 0 for success, 1 for a refusal
or failure, and 2 for wrong usage. This page is made from `--help` by `BATON_WRITE_DOCS=1 scripts/test manual`.
";

fn file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn describe(scene: &Scene, command: &str) -> String {
    let help = scene.sh(&format!("{command} -h")).env("COLUMNS", "120").ok().stdout;
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let verbs = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let verbs = verbs.filter(|verb| !["", "help"].contains(verb));
    let below: String = verbs.map(|verb| describe(scene, &format!("{command} {verb}"))).collect();
    let lines: Vec<&str> =
        help.lines().map(str::trim_end).filter(|line| !line.starts_with("  -h, --help")).collect();
    let (help, level) = (lines.join("\n"), if command.contains(' ') { "###" } else { "##" });
    format!(
        "\n{level} {command}\n\n```text\n{}\n```\n{below}",
        help.trim_end().trim_end_matches("Options:").trim_end()
    )
}

#[test]
fn the_command_reference_is_what_the_help_says() {
    let scene = Scene::new();
    let made = [HEAD.into(), describe(&scene, "lk"), describe(&scene, "memprove")].concat();
    if std::env::var_os("BATON_WRITE_DOCS").is_some() {
        std::fs::write(file("docs/cli.md"), &made).unwrap();
    }
    assert!(scene.read(file("docs/cli.md")) == made, "run BATON_WRITE_DOCS=1 scripts/test manual");
}

#[test]
fn the_readme_lists_every_page_and_every_link_leads_somewhere() {
    let readme = std::fs::read_to_string(file("README.md")).unwrap();
    let pages = std::fs::read_dir(file("docs")).unwrap().map(|entry| entry.unwrap().path());
    for page in pages.filter(|page| page.extension().unwrap() == "md").chain([file("README.md")]) {
        let name = page.file_name().unwrap().to_str().unwrap();
        assert!(
            name == "README.md" || readme.contains(&format!("(docs/{name})")),
            "{name} is not listed"
        );
        let text = std::fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.is_empty() && !target.contains("://")) {
            assert!(page.with_file_name(target).exists(), "{name} links to {target}");
        }
    }
}

#[test]
fn each_program_writes_its_man_pages_and_completions_without_the_hidden_verbs() {
    let scene = Scene::new();

    scene.sh("lk __manual share && memprove __manual share").ok();

    assert!(scene.read("share/man/man1/lk-take-over.1").contains("multiplexer"));
    assert!(scene.read("share/zsh/site-functions/_memprove").contains("checkpoint"));
    scene.command("grep").args(["-r", "-e", "__keep", "-e", "__manual", "share"]).run().exits(1);
}
