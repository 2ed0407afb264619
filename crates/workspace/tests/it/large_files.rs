//! A large file is read once for each change, and every change shows.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use baton_core::content::ContentId;
use baton_workspace::Workspace;

use crate::support::Folder;

const LARGE: &str = "large.dat";
const BYTES: u64 = 9 << 20;

fn cached(folder: &Folder) -> Workspace {
    folder.workspace().with_hashes(folder.at("../hashes").top)
}

fn snapshot(folder: &Folder) -> ContentId {
    cached(folder).snapshot(&[]).unwrap()
}

/// A repository whose filter counts how often git reads a `.dat` file, and then runs `after`.
fn counting(after: &str) -> Folder {
    let main = Folder::repository();
    main.write(".git/info/attributes", "*.dat filter=count\n");
    main.write("../reads", "");
    main.git(&["config", "filter.count.clean", &format!("printf . >>../reads; cksum; {after}")]);
    main.write_sparse(LARGE, BYTES);
    main
}

fn reads(folder: &Folder, work: impl FnOnce()) -> usize {
    let before = folder.read("../reads").len();
    work();
    folder.read("../reads").len() - before
}

/// Changes one byte, and neither the size nor the time of modification.
fn edit_quietly(folder: &Folder, byte: u8) {
    let file = File::options().write(true).open(folder.top.join(LARGE)).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    file.write_all_at(&[byte], 100).unwrap();
    file.set_modified(modified).unwrap();
}

#[track_caller]
fn assert_is_read_once(folder: &Folder) {
    let expected = folder.snapshot();
    assert_eq!(reads(folder, || assert_eq!(snapshot(folder), expected)), 1);
    assert_eq!(reads(folder, || assert_eq!(snapshot(folder), expected)), 0);
}

#[test]
fn it_is_read_once_whether_untracked_modified_or_as_new_as_the_index() {
    let main = counting("");
    assert_is_read_once(&main);

    main.commit("Track it");
    let written = main.top.join(LARGE).metadata().unwrap().modified().unwrap();
    File::open(main.top.join(".git/index")).unwrap().set_modified(written).unwrap();
    assert_is_read_once(&main);

    main.write_sparse(LARGE, BYTES + 1);
    assert_is_read_once(&main);
    main.git(&["gc", "--prune=now"]);
    assert_eq!(reads(&main, || _ = snapshot(&main)), 0);
    assert_eq!(reads(&main, || _ = cached(&main).changes_since(&main.head()).unwrap()), 0);
}

#[test]
fn git_lfs_cleans_it_once() {
    let main = Folder::repository().with_lfs();
    main.write_sparse("model.bin", BYTES);
    let first = snapshot(&main);
    assert_eq!(first, main.snapshot());
    main.remove(".git/lfs/objects");

    assert_eq!(snapshot(&main), first);

    assert!(!main.top.join(".git/lfs/objects").exists());
}

#[test]
fn an_edit_shows_although_its_size_and_time_are_put_back() {
    for folder in [Folder::repository(), Folder::plain()] {
        folder.write_sparse(LARGE, BYTES);
        let start = snapshot(&folder);
        for byte in [1, 2] {
            edit_quietly(&folder, byte);
            let now = snapshot(&folder);
            assert!(now != start && now == folder.snapshot());
        }
        edit_quietly(&folder, 0);
        assert_eq!(snapshot(&folder), start);
    }
}

#[test]
fn an_edit_made_as_it_is_read_shows_next_time() {
    let edit = "cp -p large.dat ../old; printf x 1<>large.dat; touch -r ../old large.dat";
    let main = counting(&format!("test -e ../old || {{ {edit}; }}"));
    let before = snapshot(&main);
    let after = snapshot(&main);
    assert!(after != before && after == main.snapshot());
}

#[test]
fn a_hash_does_not_outlast_the_filter_that_made_it() {
    let main = counting("");
    let filtered = snapshot(&main);
    main.git(&["config", "filter.count.clean", "echo other"]);
    let refiltered = snapshot(&main);
    main.remove(".git/info/attributes");
    let plain = snapshot(&main);
    assert!(filtered != refiltered && refiltered != plain && plain == main.snapshot());
}

#[test]
fn a_damaged_entry_only_costs_a_read() {
    let main = counting("");
    snapshot(&main);
    for (path, entry) in main.at("../hashes").files() {
        fs::write(path, [b"100755", &entry[6..]].concat()).unwrap();
    }
    assert_is_read_once(&main);
}

#[test]
fn a_process_without_the_folder_asks_once_for_what_it_needs() {
    let (main, asked) = (counting(""), Arc::new(AtomicUsize::new(0)));
    let (keeper, count) = (cached(&main), asked.clone());
    let inside = main.workspace().with_hashes_from(move || {
        count.fetch_add(1, Ordering::Relaxed);
        keeper.known_hashes(&[]).unwrap()
    });
    let expected = snapshot(&main);
    let twice = || (0..2).for_each(|_| assert_eq!(inside.snapshot(&[]).unwrap(), expected));
    assert_eq!((reads(&main, twice), asked.load(Ordering::Relaxed)), (0, 1));
}

#[test]
fn a_plain_folder_uses_the_hash_that_it_has_kept() {
    let folder = Folder::plain();
    folder.write_sparse(LARGE, BYTES);
    let (first, hashes) = (snapshot(&folder), folder.at("../hashes"));
    let entry = hashes.files().into_keys().next().unwrap();
    let inode = || std::os::unix::fs::MetadataExt::ino(&entry.metadata().unwrap());
    let before = inode();
    // A read would replace the entry.
    assert_eq!((snapshot(&folder), inode()), (first, before));
}

#[test]
fn a_fingerprint_reads_no_large_file_and_follows_its_edits() {
    let main = counting("");
    let fingerprint = || main.workspace().fingerprint().unwrap();
    let read = reads(&main, || {
        let before = fingerprint();
        assert_eq!(fingerprint(), before);
        edit_quietly(&main, 1);
        assert_ne!(fingerprint(), before);
    });
    assert_eq!(read, 0);
}

#[test]
fn a_working_tree_has_its_objects_also_after_they_were_pruned() {
    let main = counting("");
    snapshot(&main);
    let stored = || {
        let tree = cached(&main).working_tree().unwrap();
        main.show(&tree, LARGE);
    };
    assert_eq!((reads(&main, stored), reads(&main, stored)), (1, 0));
    main.git(&["gc", "--prune=now"]);
    assert_eq!(reads(&main, stored), 1);
}

#[test]
fn looking_for_uncommitted_work_stores_no_object() {
    let (main, run) = Folder::run();
    let objects = main.git(&["count-objects"]);
    run.write("a.txt", "edited");
    run.write("new/c.txt", "new");
    run.remove("src");
    let changed = run.workspace().changes_since(&run.head()).unwrap().changed;
    assert_eq!(changed, ["a.txt", "new/c.txt", "src/b.txt"]);
    assert_eq!(main.git(&["count-objects"]), objects);
}
