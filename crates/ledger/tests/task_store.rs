//! What every `TaskStore` promises. The scenarios use the trait alone.

use baton_core::ids::{StreamId, TaskNumber};
use baton_core::project::ProjectKey;
use baton_core::record::{Chain, Draft, Head, Record};
use baton_core::task::{Summary, Task, TaskState};
use baton_ledger::{Append, Appended, Ledger, Listing, TaskFilter, TaskStore};
use uuid::Uuid;

fn with_store(scenario: impl FnOnce(&mut dyn TaskStore)) {
    let folder = tempfile::tempdir().unwrap();
    scenario(&mut Ledger::open(&folder.path().join("ledger.db")).unwrap());
}

fn stream(number: u128) -> StreamId {
    StreamId(Uuid::from_u128(number))
}

fn summary(title: &str) -> Summary {
    let state = if title == "closed" { TaskState::Closed } else { TaskState::Open };
    Summary { title: title.into(), state, ..Summary::of(&Task::default()) }
}

fn append(
    store: &mut dyn TaskStore,
    project: &str,
    id: u128,
    expected: u64,
    key: &str,
) -> Appended {
    let drafts = &[Draft { version: 1, body: key.into() }];
    let listing = Listing { project: &ProjectKey(project.into()), summary: &summary(key) };
    store
        .append_task(Append { stream: stream(id), expected, key: Some(key), drafts }, listing)
        .unwrap()
}

fn listed(store: &mut dyn TaskStore, project: &str, filter: TaskFilter) -> Vec<String> {
    let rows = store.tasks(&ProjectKey(project.into()), filter).unwrap();
    rows.into_iter().map(|row| format!("{} {}", row.number, row.summary.unwrap().title)).collect()
}

#[test]
fn a_refused_or_repeated_append_changes_neither_the_stream_nor_its_summary() {
    with_store(|store| {
        let before = store.now().unwrap();
        let Appended::Written { head, time } = append(store, "p", 1, 0, "first") else { panic!() };
        assert!(before <= time && time <= store.now().unwrap());
        assert_eq!(append(store, "p", 1, 0, "late"), Appended::Conflict);
        assert_eq!(append(store, "p", 1, 1, "first"), Appended::Repeated { position: 1 });

        assert_eq!(store.read_task(stream(1), &mut |_| ()).unwrap(), head);
        assert_eq!(listed(store, "p", TaskFilter::All), ["1 first"]);
    });
}

#[test]
fn each_project_numbers_and_lists_its_own_tasks() {
    with_store(|store| {
        for (project, id, expected, key) in
            [("p", 1, 0, "a"), ("q", 2, 0, "b"), ("p", 3, 0, "c"), ("p", 1, 1, "closed")]
        {
            append(store, project, id, expected, key);
        }
        assert_eq!(listed(store, "p", TaskFilter::All), ["1 closed", "2 c"]);
        assert_eq!(listed(store, "p", TaskFilter::Active), ["2 c"]);
        assert_eq!(listed(store, "q", TaskFilter::Number(TaskNumber(1))), ["1 b"]);
        assert_eq!(listed(store, "p", TaskFilter::Stream(stream(3))), ["2 c"]);
        assert!(listed(store, "q", TaskFilter::Stream(stream(3))).is_empty());
    });
}

#[test]
fn restored_records_keep_their_chain_and_can_be_appended_to() {
    with_store(|store| {
        let draft = Draft { version: 1, body: "old".into() };
        let records =
            [Record::after(stream(1), Head::default(), jiff::Timestamp::UNIX_EPOCH, &draft)];
        let listing = Listing { project: &ProjectKey("p".into()), summary: &summary("old") };
        assert!(store.restore_task(stream(1), 0, &records, listing).unwrap());
        assert!(!store.restore_task(stream(1), 0, &records, listing).unwrap());
        append(store, "p", 1, 1, "new");

        let mut chain = Chain::new(stream(1));
        let head =
            store.read_task(stream(1), &mut |record| chain.follow(&record).unwrap()).unwrap();
        assert_eq!((head.position, chain.finish(head)), (2, Ok(())));
    });
}
