//! What every `TaskStore` promises. The scenarios use the trait alone.

use baton_core::ids::{StreamId, TaskNumber};
use baton_core::project::ProjectKey;
use baton_core::record::{Chain, Draft, Head, Record};
use baton_core::task::{Summary, Task, TaskState};
use baton_ledger::{Append, Appended, Ledger, Listing, Server, TaskFilter, TaskStore, Url};
use baton_testkit::Postgres;
use uuid::Uuid;

/// Opens one more connection to the same store.
type Open<'a> = &'a (dyn Fn() -> Box<dyn TaskStore> + Sync);

macro_rules! on_both_stores {
    ($($scenario:ident),* $(,)?) => {
        mod sqlite {
            use super::*;

            $(#[test]
            fn $scenario() {
                let folder = tempfile::tempdir().unwrap();
                let path = folder.path().join("ledger.db");
                super::$scenario(&|| Box::new(Ledger::open(&path).unwrap()));
            })*
        }

        mod postgres {
            use super::*;

            $(#[test]
            fn $scenario() {
                let postgres = Postgres::new();
                let url = Url::parse(&postgres.url(), |file| file.into()).unwrap();
                super::$scenario(&|| Box::new(Server::open(&url).unwrap()));
            })*
        }
    };
}

on_both_stores!(
    a_refused_or_repeated_append_changes_neither_the_stream_nor_its_summary,
    each_project_numbers_and_lists_its_own_tasks,
    restored_records_keep_their_chain_and_can_be_appended_to,
    racing_writers_create_the_store_once_and_share_no_number_or_position,
);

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

fn a_refused_or_repeated_append_changes_neither_the_stream_nor_its_summary(open: Open) {
    let store = &mut *open();
    let before = store.now().unwrap();
    let Appended::Written { head, time } = append(store, "p", 1, 0, "first") else { panic!() };
    assert!(before <= time && time <= store.now().unwrap());
    assert_eq!(append(store, "p", 1, 0, "late"), Appended::Conflict);
    assert_eq!(append(store, "p", 1, 1, "first"), Appended::Repeated { position: 1 });

    assert_eq!(store.read_task(stream(1), &mut |_| ()).unwrap(), head);
    assert_eq!(listed(store, "p", TaskFilter::All), ["1 first"]);
}

fn each_project_numbers_and_lists_its_own_tasks(open: Open) {
    let store = &mut *open();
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
}

fn restored_records_keep_their_chain_and_can_be_appended_to(open: Open) {
    let store = &mut *open();
    // Exactly two of the pages in which a server's streams are read.
    let draft = Draft { version: 1, body: r#"{"b": "'\u0000 「é」",  "a": 1}"#.into() };
    let after = |head| Record::after(stream(1), head, jiff::Timestamp::UNIX_EPOCH, &draft);
    let records =
        std::iter::successors(Some(after(Head::default())), |last| Some(after(last.head())));
    let records: Vec<_> = records.take(999).collect();
    let listing = Listing { project: &ProjectKey("p".into()), summary: &summary("old") };
    assert!(store.restore_task(stream(1), 0, &records, listing).unwrap());
    assert!(!store.restore_task(stream(1), 0, &records, listing).unwrap());
    append(store, "p", 1, 999, "new");

    let mut chain = Chain::new(stream(1));
    let head = store.read_task(stream(1), &mut |record| chain.follow(&record).unwrap()).unwrap();
    assert_eq!((head.position, chain.finish(head)), (1000, Ok(())));
}

fn racing_writers_create_the_store_once_and_share_no_number_or_position(open: Open) {
    let race = |id: u128| {
        let store = &mut *open();
        append(store, "p", id, 0, "own");
        append(store, "q", 100, 0, &id.to_string()) != Appended::Conflict
    };
    let won = std::thread::scope(|scope| {
        let racers: Vec<_> = (1..=8).map(|id| scope.spawn(move || race(id))).collect();
        racers.into_iter().filter_map(|racer| racer.join().unwrap().then_some(())).count()
    });
    assert_eq!(won, 1);
    let numbered: Vec<_> = (1..=8).map(|number| format!("{number} own")).collect();
    assert_eq!(listed(&mut *open(), "p", TaskFilter::All), numbered);
    assert_eq!(open().read_task(stream(7777), &mut |_| panic!()).unwrap(), Head::default());
}
