//! What the person has trusted for the real direnv and mise.

use baton_testkit::{Scene, bash, text, tools};

use crate::landing::support::{finished, git};
use crate::proof::support::{level, logged, start};

struct Tool {
    /// A tracked file at the top, an ignored one below it, and one that is never trusted.
    files: [&'static str; 3],
    content: &'static str,
    trust: &'static str,
    distrust: &'static str,
    exec: &'static str,
}

const DIRENV: Tool = Tool {
    files: [".envrc", "web/.envrc", "other/.envrc"],
    content: "export WORD=yes\n",
    trust: "direnv allow",
    distrust: "direnv deny",
    exec: "direnv exec .",
};

const MISE: Tool = Tool {
    files: ["mise.toml", "web/mise.local.toml", "other/.config/mise/config.toml"],
    content: "[env]\nWORD = 'yes'\n",
    trust: "mise trust",
    distrust: "mise trust --untrust",
    exec: "mise exec --",
};

impl Tool {
    fn project(&self) -> Scene {
        let files =
            self.files.iter().fold(Scene::builder(), |it, file| it.file(file, self.content));
        let scene = (files.env("MISE_OFFLINE", "1").file(".tool-versions", ""))
            .file(".gitignore", self.files[1])
            .file("web/index.html", "")
            .build();
        match self.exec == MISE.exec {
            true => scene.link("mise", tools::mise()),
            false => scene.link("direnv", tools::system("direnv")),
        }
        scene.sh(&format!("{0} && cd web && {0}", self.trust)).ok();
        // `note WHO` logs whether the tool works in each file's folder.
        let word = |folder| format!("$(cd {folder} && {} printenv WORD || echo no)", self.exec);
        let words = [".", "web", "other"].map(word).join(" ");
        let script = format!("#!/bin/sh\necho $1 {words} >> $HOME/log\n");
        scene.write_executable(scene.bin().join("note"), &script);
        scene
    }

    fn works_in_all_of_a_run(&self) {
        let scene = self.project();
        let state = "find ~/.local/share/direnv ~/.local/state/mise/trusted-configs | sort";
        let before = scene.sh(state).run().stdout;
        scene.configure("setup: note setup\n");
        scene.model.script([bash("note agent; touch done"), text("Done.")]);

        let run = start(&scene, "note check; test -e done");

        assert_eq!(level(&run), "confirmed");
        let expected = ["setup", "check", "agent", "check", "setup", "check"];
        assert_eq!(logged(&scene), expected.map(|who| (who.into(), "yes yes no".into())));
        assert_eq!(git(&scene, "diff --name-only main loopkeep/run_000001"), "done");
        scene.lk(["clean"]).ok().says("in 1 worktree");
        assert_eq!(scene.sh(state).run().stdout, before);
    }

    fn ends_with_a_change(&self) {
        let scene = self.project();
        let tops = || -> Vec<String> {
            let top =
                |(who, words): (_, String)| format!("{who} {}", words.split(' ').next().unwrap());
            let notes = logged(&scene).into_iter().map(top).collect();
            scene.write(scene.home().join("log"), "");
            notes
        };
        let line =
            format!("note before; echo '# more' >> {}; note after; touch done", self.files[0]);
        scene.model.script([bash(line), text("Done.")]);
        start(&scene, "note check; test -e done").completes();
        let notes = tops();
        assert_eq!(notes[..4], ["check yes", "before yes", "after no", "check no"]);
        assert_eq!(notes.last().unwrap(), "check no");

        let run = finished(&scene, "Go.", "note trusted");
        scene.sh(self.distrust).ok();
        scene.model.script([bash("note distrusted"), text("Done.")]);
        run.lk("resume").args(["-p", "Again."]).ok();
        run.completes();
        assert_eq!(tops(), ["trusted yes", "distrusted no"]);
    }
}

#[test]
fn for_direnv_it_holds_in_setup_the_agent_the_check_and_its_copy() {
    DIRENV.works_in_all_of_a_run();
}

#[test]
fn for_mise_it_holds_in_setup_the_agent_the_check_and_its_copy() {
    MISE.works_in_all_of_a_run();
}

#[test]
fn for_direnv_it_ends_when_the_file_changes_or_the_person_takes_it_back() {
    DIRENV.ends_with_a_change();
}

#[test]
fn for_mise_it_ends_when_the_file_changes_or_the_person_takes_it_back() {
    MISE.ends_with_a_change();
}
