//! Rewords a failure's hint, which is written for the command line, for a form.

use baton_core::failure::Failure;

/// What the forms have in place of a flag.
const FIELDS: [(&str, &str); 10] = [
    ("`--name`", "name"),
    ("`--until`", "the check"),
    ("`--engine`", "Engine"),
    ("`--fallback`", "Fallback"),
    ("`--model`", "Model"),
    ("`--effort`", "Effort"),
    ("`--budget`", "Budget"),
    ("`--attended`", "the mode Attended"),
    ("`--headless`", "the mode Headless"),
    ("like --budget ", "like "),
];

/// Names fields in place of flags, and drops advice about a flag that no field stands for. A whole
/// command stays, since it can be run as it is.
pub fn for_form(failure: Failure) -> Failure {
    Failure { hint: failure.hint.as_deref().and_then(reword), ..failure }
}

fn reword(hint: &str) -> Option<String> {
    let clause = |clause: &str| {
        let choices = clause.split(", or ").map(with_fields).filter(|it| !it.contains("`-"));
        Some(choices.collect::<Vec<_>>().join(", or ")).filter(|clause| !clause.is_empty())
    };
    let clauses: Vec<_> = hint.split("; ").filter_map(clause).collect();
    (!clauses.is_empty()).then(|| clauses.join("; "))
}

fn with_fields(words: &str) -> String {
    FIELDS.iter().fold(words.to_owned(), |words, (flag, field)| words.replace(flag, field))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_names_fields_and_whole_commands_but_no_bare_flag() {
        let command = "`lk resume run_000001 --until CMD` gives it one";
        let cases = [
            ("choose another `--name`", Some("choose another name")),
            ("write it like --budget time=2h", Some("write it like time=2h")),
            ("leave out `--detach`, or install tmux", Some("install tmux")),
            (
                "leave out `--fallback`; `lk switch` does",
                Some("leave out Fallback; `lk switch` does"),
            ),
            ("add `--dirty`", None),
            (command, Some(command)),
        ];
        for (hint, reworded) in cases {
            assert_eq!(reword(hint).as_deref(), reworded);
        }
    }
}
