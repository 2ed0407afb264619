//! Whatever a crash cuts short can be asked for again, and doubles nothing.

use std::fs::File;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering::SeqCst};
use std::time::SystemTime;

use baton_workspace::{Runner, Workspace};

use crate::support::{BRANCH, Folder, Sealed, request};

/// Runs so many commands. Every later one is killed before it does anything.
struct Crashing(Sealed, AtomicIsize);

impl Runner for Crashing {
    fn command(&self, program: &str) -> Command {
        if self.1.fetch_sub(1, SeqCst) > 0 {
            return self.0.command(program);
        }
        let mut killed = self.0.command("sh");
        killed.args(["-c", "kill -9 $$"]);
        killed
    }
}

fn crashing(folder: &Folder, commands: isize) -> Workspace {
    let runner = Arc::new(Crashing(folder.env.clone(), commands.into()));
    Workspace::at(folder.workspace().project().clone(), folder.top.clone(), runner)
}

#[test]
fn a_checkpoint_cut_short_at_any_command_is_made_once() {
    for detached in [false, true] {
        let (main, run) = Folder::run();
        for commands in 0.. {
            let base = run.head();
            if detached {
                run.git(&["switch", "--detach"]);
            }
            run.write("a.txt", format!("round {commands}"));
            let finished = crashing(&run, commands).checkpoint(&request()).is_ok();

            let saved = run.checkpoint();

            let since = main.git(&["rev-list", &format!("{base}..{BRANCH}")]);
            assert_eq!(since, saved.commit.0, "after {commands} commands");
            assert_eq!(run.git(&["status", "--porcelain", "--branch"]), format!("## {BRANCH}"));
            if finished {
                assert!(commands > 5 && !saved.created);
                break;
            }
        }
    }
}

#[test]
fn locks_that_a_killed_git_left_do_not_stop_a_checkpoint() {
    let (main, run) = Folder::run();
    for path in ["index", "HEAD", &format!("refs/heads/{BRANCH}")] {
        let file = run.git(&["rev-parse", "--path-format=absolute", "--git-path", path]);
        File::create(format!("{file}.lock")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    run.write("a.txt", "edited");

    run.checkpoint();

    assert_eq!((main.show(BRANCH, "a.txt"), run.status()), ("edited".into(), String::new()));
}

#[test]
fn a_worktree_cut_short_at_any_command_is_made_once() {
    for commands in 0..3 {
        let main = Folder::repository();
        let path = main.at("../the run").top;
        assert!(crashing(&main, commands).add_worktree(&path, BRANCH, &main.head()).is_err());

        assert_eq!(main.worktree().snapshot(), main.snapshot());
        assert_eq!(main.git(&["worktree", "list"]).lines().count(), 2);
    }
}

#[test]
fn a_half_made_or_deleted_worktree_is_made_again_and_a_finished_one_is_kept() {
    let (main, run) = Folder::run();
    let mark = format!("Baton is creating the worktree of {BRANCH}");
    main.git(&["worktree", "lock", "--reason", &mark, run.top.to_str().unwrap()]);
    run.remove("src");
    assert_eq!(main.worktree().status(), "");

    run.write("a.txt", "work");
    assert_eq!(main.worktree().status(), " M a.txt");

    let saved = run.checkpoint().commit;
    run.remove("");
    assert_eq!((main.worktree().head(), run.status()), (saved, String::new()));
}

#[test]
fn a_folder_that_holds_other_files_is_refused_and_kept() {
    let main = Folder::repository();
    let taken = main.at("../taken");
    taken.write("precious.txt", "x");

    let refusal = main.workspace().add_worktree(&taken.top, BRANCH, &main.head()).unwrap_err();

    assert!(refusal.to_string().contains("already exists"), "{refusal}");
    assert_eq!(taken.files().len(), 1);
}

#[test]
fn several_worktrees_can_be_made_at_once() {
    let main = Folder::repository();
    let (checkout, base) = (&main.workspace(), &main.head());
    std::thread::scope(|scope| {
        for name in ["a", "b", "c", "d"] {
            let path = main.at(&format!("../{name}/same name")).top;
            scope.spawn(move || checkout.add_worktree(&path, name, base).unwrap());
        }
    });
    assert_eq!(main.git(&["worktree", "list"]).lines().count(), 5);
}
