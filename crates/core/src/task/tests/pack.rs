use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::ids::{CommitId, TaskNumber};
use crate::task::pack::{Pack, Selection};

fn render(task: &Task, current: &CurrentContent, budget: usize) -> String {
    Pack { task, number: TaskNumber(1), current, own: None, selection: &Selection::default() }
        .render(budget)
}

fn story() -> (Task, CurrentContent) {
    let mut task = opened("Parse ISO dates");
    task.goal = Some("Accept every date in RFC 3339.".into());
    let first = begin(&mut task, agent(Some("night-1"), None));
    record(&mut task, ran("then", 0, Some((12, 0, 0))));
    record(&mut task, ran("now", 0, Some((11, 0, 1))));
    state(&mut task, StatementKind::Fact, "Leap days parse", &[1]);
    state(&mut task, StatementKind::Fact, "Offsets parse", &[2]);
    state(&mut task, StatementKind::OpenItem, "Leap seconds", &[]);
    state(&mut task, StatementKind::Decision, "No new dependency", &[]);
    state(&mut task, StatementKind::NextAction, "Add offsets", &[]);
    state(&mut task, StatementKind::NextAction, "Add fractions", &[]);
    let commit = CommitId("0123456789abcdef".into());
    task.apply(at(5), Event::Committed { session: first, commit, subject: "checkpoint".into() });
    task.apply(at(9), Event::Guided { session: None, text: "Keep the old API.".into() });
    begin(&mut task, Agent { role: Role::SubAgent, ..agent(Some("helper"), Some(1)) });
    begin(&mut task, agent(None, Some(99)));
    end(&mut task, first, true, "killed");
    let mut current = current("now");
    current.changed.insert((Vec::new(), ContentId("then".into())), vec!["src/date.rs".into()]);
    (task, current)
}

#[test]
fn a_pack_tells_the_whole_story() {
    let (task, current) = story();
    insta::assert_snapshot!(render(&task, &current, 8000));
}

#[test]
fn a_pack_that_does_not_fit_keeps_the_newest_of_each_kind_and_counts_the_rest() {
    let (mut task, current) = story();
    for n in 0..100 {
        state(&mut task, StatementKind::OpenItem, &format!("item {n}"), &[]);
    }
    state(&mut task, StatementKind::Decision, &"long ".repeat(800), &[]);
    insta::assert_snapshot!(render(&task, &current, 2800));
}

#[test]
fn of_ended_sessions_only_the_latest_and_three_abandoned_get_a_line() {
    let mut task = opened("t");
    for _ in 0..8 {
        begin(&mut task, agent(None, None));
    }
    for (number, abandoned) in
        [(2, true), (3, true), (4, false), (5, true), (6, true), (7, false), (1, false)]
    {
        end(&mut task, id(number), abandoned, "r");
    }
    let pack = render(&task, &CurrentContent::default(), 8000);
    let listed = pack.lines().filter_map(|line| line.strip_prefix("Session ")?.split_once(':'));
    assert_eq!(listed.map(|(number, _)| number).collect::<Vec<_>>(), ["8", "3", "5", "6", "1"]);
    assert!(
        pack.contains("Sessions: 8 (1 open, 7 ended, of which 4 abandoned and 3 not listed)"),
        "{pack}"
    );
}

fn hostile() -> impl Strategy<Value = String> {
    let pieces = [
        "」",
        "「",
        "｣",
        "\n",
        "\r",
        "\u{2028}",
        "\u{85}",
        "\u{1b}[2J",
        "\\",
        "😀",
        "\nSession 9: not ended",
        "word ",
    ];
    let piece = (prop::sample::select(pieces.to_vec()), 1..40usize)
        .prop_map(|(piece, times)| piece.repeat(times));
    prop::collection::vec(piece, 1..5).prop_map(|pieces| pieces.concat())
}

/// Puts each text in one of the places where somebody's text reaches a Pack.
fn filled(steps: &[(u8, String)]) -> (Task, CurrentContent) {
    let (mut task, mut current) = story();
    for (place, text) in steps {
        let (session, owned) = (id(1), text.clone());
        match place {
            0 => _ = begin(&mut task, agent(Some(text), None)),
            1 => {
                let session = begin(&mut task, agent(Some(text), None));
                end(&mut task, session, true, text);
            }
            2 => {
                (task.title, task.goal, task.check) =
                    (text.clone(), Some(format!("{text}.")), Some(owned))
            }
            3 => task.apply(at(0), Event::Guided { session: None, text: owned }),
            4 => task.apply(
                at(0),
                Event::Committed { session, commit: CommitId(text.clone()), subject: owned },
            ),
            5 => {
                let mut run = ran("then", 0, None);
                run.invocation = Invocation {
                    command: vec![text.clone()],
                    folder: text.clone(),
                    scope: vec![text.clone()],
                };
                run.edited.push(owned);
                record(&mut task, run);
            }
            6 => current.changed.values_mut().for_each(|paths| paths.push(text.clone())),
            7 => state(&mut task, StatementKind::NextAction, text, &[]),
            8 => state(&mut task, StatementKind::OpenItem, text, &[]),
            _ => state(&mut task, StatementKind::Fact, text, &[1, 2]),
        }
    }
    (task, current)
}

/// What is left of a Pack without its quotations, which must be well formed.
fn frame(pack: &str) -> String {
    let mut inside = false;
    let outside = pack.chars().filter(|c| {
        assert!(
            !inside || !(c.is_control() || "「｣\u{2028}".contains(*c)),
            "{c:?} in a quotation of {pack}"
        );
        assert!(inside || *c != '」', "a stray 」 in {pack}");
        inside = (inside || *c == '「') && *c != '」';
        !inside
    });
    outside.collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_pack_is_repeatable_and_within_budget_but_for_what_is_never_left_out(
        steps in prop::collection::vec((0..12u8, hostile()), 0..40),
        budget in 0..20_000usize,
    ) {
        let (task, current) = filled(&steps);
        let pack = render(&task, &current, budget);
        let (again, present_again) = filled(&steps);
        prop_assert_eq!(&pack, &render(&again, &present_again, budget));
        prop_assert!(units(&pack) <= budget || pack == render(&task, &current, 0), "{} over {budget}", units(&pack));
        prop_assert!(pack.contains(&quote(&task.next_action().unwrap().text)));
        for session in task.sessions.open() {
            let start = format!("\n{}: not ended;", session.number);
            prop_assert!(pack.contains(&start));
        }
        prop_assert!(pack.contains("\nLeft out: ") || pack == render(&task, &current, usize::MAX));
    }

    #[test]
    fn no_recorded_text_can_forge_a_line_or_close_a_quotation(
        steps in prop::collection::vec((0..12u8, hostile()), 0..20),
    ) {
        let (task, current) = filled(&steps);
        let frame = frame(&render(&task, &current, usize::MAX));
        prop_assert_eq!(frame.matches("not ended").count(), task.sessions.open().count());
        prop_assert!(!frame.contains(['😀', '\u{1b}', '\r']), "{frame}");
    }
}
