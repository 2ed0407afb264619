//! Fitting a Pack's sections into a budget, and saying what did not fit.
//!
//! Detail goes in a fixed order: first long texts are shortened, then each section loses its
//! oldest lines down to a few, the last section first, and then those few go the same way.

use crate::task::units;

/// How many lines each section gets before any gets more.
const ROUNDS: [usize; 3] = [1, 5, usize::MAX];

/// Room for the counts in the `Sessions:` line to grow by a digit.
const SLACK: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Whole,
    Short,
}

impl Detail {
    /// The most characters of one recorded text.
    pub fn limit(self) -> usize {
        match self {
            Self::Whole => usize::MAX,
            Self::Short => 300,
        }
    }
}

/// Lines of one kind, the newest first, each written only if there may be room for it.
pub(super) struct Section<'a> {
    title: &'static str,
    noun: &'static str,
    available: usize,
    total: usize,
    line: Box<dyn Fn(usize, Detail) -> String + 'a>,
}

impl<'a> Section<'a> {
    pub fn new<T: 'a>(
        title: &'static str,
        noun: &'static str,
        items: Vec<T>,
        line: impl Fn(&T, Detail) -> String + 'a,
    ) -> Self {
        let (available, total) = (items.len(), items.len());
        Self {
            title,
            noun,
            available,
            total,
            line: Box::new(move |i, detail| line(&items[i], detail)),
        }
    }

    /// Says that these are the latest of `total`.
    pub fn of(self, total: usize) -> Self {
        Self { total, ..self }
    }
}

pub(super) struct Fitted {
    /// How many lines of each section are in.
    pub shown: Vec<usize>,
    body: Vec<String>,
    complete: bool,
}

impl Fitted {
    pub fn text(self, mut head: Vec<String>) -> String {
        head.extend(self.body);
        head.join("\n")
    }
}

pub(super) fn fit(
    head: &[String],
    sections: &[Section<'_>],
    budget: usize,
    shorten: bool,
) -> Fitted {
    let room =
        budget.saturating_sub(head.iter().map(|line| units(line) + 1).sum::<usize>() + SLACK);
    let all: Vec<_> = sections.iter().map(|section| section.available).collect();
    let reserve = |shown: &[usize], shortened| {
        left_out(sections, shown, shortened).map_or(0, |line| units(&line) + 2)
    };
    let whole = fill(sections, room.saturating_sub(reserve(&all, 0)), Detail::Whole);
    if whole.complete {
        return whole;
    }
    // The closing line is at its longest when nothing is in and every text is cut.
    let longest = reserve(&vec![0; sections.len()], all.iter().sum());
    fill(
        sections,
        room.saturating_sub(longest),
        if shorten { Detail::Short } else { Detail::Whole },
    )
}

fn fill(sections: &[Section<'_>], mut room: usize, detail: Detail) -> Fitted {
    let mut taken = vec![Vec::new(); sections.len()];
    let mut shortened = 0;
    for most in ROUNDS {
        for (section, lines) in sections.iter().zip(&mut taken) {
            while lines.len() < most.min(section.available) {
                let line = (section.line)(lines.len(), detail);
                let title = if lines.is_empty() { units(section.title) + 2 } else { 0 };
                let Some(rest) = room.checked_sub(units(&line) + 1 + title) else { break };
                room = rest;
                let cut =
                    detail == Detail::Short && line != (section.line)(lines.len(), Detail::Whole);
                shortened += usize::from(cut);
                lines.push(line);
            }
        }
    }
    let shown: Vec<_> = taken.iter().map(Vec::len).collect();
    let complete = sections.iter().zip(&shown).all(|(section, shown)| *shown == section.available);
    let mut body = Vec::new();
    for (section, lines) in sections.iter().zip(taken) {
        if !lines.is_empty() && !section.title.is_empty() {
            body.push(format!("\n{}", section.title));
        }
        body.extend(lines.into_iter().rev());
    }
    body.extend(left_out(sections, &shown, shortened).map(|line| format!("\n{line}")));
    Fitted { shown, body, complete }
}

fn left_out(sections: &[Section<'_>], shown: &[usize], shortened: usize) -> Option<String> {
    let missing =
        sections.iter().zip(shown).map(|(section, shown)| (section.total - shown, section.noun));
    let counts: Vec<_> = missing
        .chain([(shortened, "the end of a long text")])
        .filter(|(number, _)| *number > 0)
        .map(|(number, noun)| format!("{noun} ×{number}"))
        .collect();
    (!counts.is_empty()).then(|| {
        format!(
            "Left out: {}. Read more with `memprove pack` and `--query WORDS`, `--claims 3,5-7` or a larger `--budget`.",
            counts.join(", ")
        )
    })
}
