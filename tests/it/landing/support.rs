//! A person with an identity, and runs that have ended.

use baton_testkit::{Scene, SceneBuilder, bash, text};

use crate::runs::support::Run;

pub fn person(project: SceneBuilder) -> Scene {
    let scene = project.build();
    git(&scene, "config --global user.name Person");
    git(&scene, "config --global user.email person@example.invalid");
    scene
}

#[track_caller]
pub fn git(scene: &Scene, words: &str) -> String {
    scene.git(words.split(' ')).ok().stdout.trim_end().to_owned()
}

/// A completed run whose agent ran one shell line.
#[track_caller]
pub fn finished<'a>(scene: &'a Scene, prompt: &str, line: &str) -> Run<'a> {
    scene.model.script([bash(line), text("Done.")]);
    let run = Run::start(scene, prompt);
    run.completes();
    run
}

/// That of the landing at HEAD, without the trailer.
#[track_caller]
pub fn message(scene: &Scene) -> String {
    git(scene, "log -1 --format=%B").rsplit_once("\n\nBaton-Work: ").unwrap().0.to_owned()
}

pub fn hook(scene: &Scene, name: &str, script: &str) {
    scene.write_executable(format!(".git/hooks/{name}"), &format!("#!/bin/sh\n{script}\n"));
}

/// All of the checkout that a refusal must leave alone, down to the files' times.
#[track_caller]
pub fn checkout_state(scene: &Scene) -> String {
    let script = "git for-each-ref | grep -v refs/baton/kept/landing/
        cat .git/HEAD; cksum .git/index; ls .git | grep -v COMMIT_EDITMSG
        find . -name .git -prune -o -type d -print -o -printf '%p %m %T@ ' -exec cksum {} ';' | sort";
    scene.sh(script).ok().stdout
}

/// Signs every commit with a program that stands in for gpg.
pub fn sign(scene: &Scene) {
    let program = scene.root().join("signer");
    scene.write_executable(
        &program,
        "#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED D\\n' >&2\n\
         printf -- '-----BEGIN PGP SIGNATURE-----\\n\\nx\\n-----END PGP SIGNATURE-----\\n'\n",
    );
    git(scene, &format!("config gpg.program {}", program.display()));
    git(scene, "config commit.gpgSign true");
}
