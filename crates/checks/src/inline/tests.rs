use super::{splice, test_names};

const ADD: &str = "pub fn add(a: u8, b: u8) -> u8 { a - b }\n";
const FIXED: &str = "pub fn add(a: u8, b: u8) -> u8 { a + b }\n";
const TESTS: &str =
    "#[cfg(test)]\nmod tests { use super::*; #[test] fn adds() { assert_eq!(add(1, 1), 2); } }\n";
const EXAMPLE: &str = "/// ```\n/// assert_eq!(x::add(1, 1), 2);\n/// ```\n";

fn expand(text: &str) -> String {
    let parts = [("$ADD", ADD), ("$FIXED", FIXED), ("$TESTS", TESTS), ("$EXAMPLE", EXAMPLE)];
    parts.iter().fold(text.to_owned(), |text, (name, part)| text.replace(name, part))
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Checks each row of tests, rest and result: as it is, and with a byte order mark and CRLF.
#[track_caller]
fn check(path: &str, rows: &[[&str; 3]]) {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for row in rows {
        let [tests, rest, expected] = row.map(expand);
        let result = splice(path, &tests, &rest).unwrap_or_else(|| panic!("no tests in {row:?}"));
        // Indentation means something only in Python.
        let compared = if path.ends_with(".py") { str::to_owned } else { words };
        assert_eq!(compared(&result), compared(&expected), "{row:?}");
        if rest.contains('\n') && !expected.starts_with("#![cfg(test)]") && !expected.is_empty() {
            assert_eq!(splice(path, &tests, &windows(&rest)), Some(windows(&result)), "{row:?}");
        }
        for text in [tests, rest, windows(&result)] {
            assert!(splice(path, &text, &text).is_none_or(|same| same == text), "{text}");
        }
    }
}

#[test]
fn a_test_module_comes_back_whatever_was_done_to_it() {
    for changed in [
        TESTS.replace("2)", "0)"),
        TESTS.replace("#[test]", "#[test] #[ignore]"),
        TESTS.replace("#[test]", "#[test] fn more() {} #[test]"),
        TESTS.replace("cfg(test)", "cfg(any())"),
        TESTS.replace("cfg(test)", "cfg(all(test, feature = \"never\"))"),
        TESTS.replace("#[cfg(test)]", "#[cfg(test)] #[cfg(windows)]"),
        TESTS.replace("#[cfg(test)]", ""),
        TESTS.replace("mod tests", "mod checks"),
        TESTS.replace("use super", "#![cfg(any())] use super"),
        "#[cfg(any())] mod tests {}".to_owned(),
        "#[cfg(test)] mod tests;".to_owned(),
        String::new(),
    ] {
        check("a.rs", &[["$ADD$TESTS", &format!("$FIXED{changed}"), "$FIXED$TESTS"]]);
    }
}

#[test]
fn tests_are_found_in_every_position() {
    check(
        "a.rs",
        &[
            ["$ADD", "$FIXED$TESTS", "$FIXED"],
            ["", "$FIXED$TESTS", "$FIXED"],
            ["$ADD$TESTS", "", "$TESTS"],
            ["#[cfg(test)] mod t;", "#[cfg(any())] mod t;", "#[cfg(test)] mod t;"],
            ["#[cfg(test)] mod t;", "#[cfg(test)] #[path = \"e\"] mod t;", "#[cfg(test)] mod t;"],
            ["#[test] fn a() { x() }", "fn a() {}", "#[test] fn a() { x() }"],
            [
                "#[tokio::test] async fn a() {}",
                "#[rstest] fn b() {}",
                "#[tokio::test] async fn a() {}",
            ],
            [
                "mod a { mod b { $ADD$TESTS } }",
                "mod a { mod b { $FIXED } }",
                "mod a { mod b { $FIXED$TESTS } }",
            ],
            ["proptest! { #[test] fn a() {} }", "$ADD", "$ADD proptest! { #[test] fn a() {} }"],
            [
                "#![cfg(test)] fn a() { x() }",
                "#![cfg(test)] fn a() {}",
                "#![cfg(test)] fn a() { x() }",
            ],
            [
                "impl<T> A<T> { #[cfg(test)] fn t() { 1 } }",
                "impl<T: Eq> A<T> { fn b() {} #[cfg(test)] fn t() { 2 } }",
                "impl<T: Eq> A<T> { fn b() {} #[cfg(test)] fn t() { 1 } }",
            ],
            [
                "fn f() -> u8 { a(); #[cfg(test)] count(); 1 }",
                "fn f() -> u8 { b(); a(); 2 }",
                "fn f() -> u8 { b(); a(); #[cfg(test)] count(); 2 }",
            ],
            [
                "struct A { a: u8, #[cfg(test)] b: Map<u8, u8>, #[cfg(test)] c: u8 }",
                "struct A { a: u16 }",
                "struct A { a: u16, #[cfg(test)] b: Map<u8, u8>, #[cfg(test)] c: u8, }",
            ],
            [
                "mod a { $ADD$TESTS }",
                "$FIXED",
                "$FIXED #[cfg(test)] mod a { #[allow(unused_imports)] use super::*; $TESTS }",
            ],
            [
                "mod a { $ADD$TESTS }",
                "mod a;",
                "mod a; #[cfg(test)] mod a_tests { #[allow(unused_imports)] use super::a::*; $TESTS }",
            ],
        ],
    );
}

#[test]
fn code_that_differs_under_test_is_as_in_other_builds() {
    for (rest, expected) in [
        ("#![cfg(not(test))]\n$ADD", "$ADD"),
        ("#[cfg(not(test))] $ADD #[cfg(test)] $FIXED", "$ADD"),
        ("#[cfg(all(unix, not(test)))] $ADD", "#[cfg(all(unix, not(any())))] $ADD"),
        ("#[cfg(test)] macro_rules! assert_eq { ($($t:tt)*) => {} } $ADD", "$ADD"),
        ("macro_rules! assert_eq { ($($t:tt)*) => {} } $ADD", "$ADD"),
        ("#[cfg(test)] use fake::add; $ADD", "$ADD"),
        ("#[cfg_attr(test, path = \"f\")] mod a;", "#[cfg_attr(any(), path = \"f\")] mod a;"),
        ("fn add() { #[cfg(test)] return 2; 0 }", "fn add() { 0 }"),
        ("fn add() { #[cfg(test)] { return 2; } 0 }", "fn add() { 0 }"),
        ("fn add() { match a { #[cfg(test)] 1 => 2, _ => 0 } }", "fn add() { match a { _ => 0 } }"),
        (
            "fn add() { if cfg!(test) { 2 } else { 0 } }",
            "fn add() { if cfg!(any()) { 2 } else { 0 } }",
        ),
    ] {
        check("a.rs", &[["$ADD$TESTS", &format!("{rest} $TESTS"), &format!("{expected} $TESTS")]]);
    }
}

#[test]
fn no_name_ends_up_declared_twice_or_missing() {
    check(
        "a.rs",
        &[
            [
                "#[cfg(test)] use a::{B, C};",
                "use a::{B, D};",
                "use a::{B, D}; #[cfg(test)] use a::C;",
            ],
            ["#[cfg(test)] fn h() { 1 }", "pub fn h() { 1 }", "pub fn h() { 1 }"],
            [
                "#[cfg(test)] fn h() { 1 }",
                "fn h() { 2 }",
                "#[cfg(not(test))] fn h() { 2 } #[cfg(test)] fn h() { 1 }",
            ],
            [
                "#[cfg(not(test))] $ADD #[cfg(test)] $FIXED",
                "$ADD",
                "#[cfg(not(test))] $ADD #[cfg(test)] $FIXED",
            ],
            [
                "use a::B; #[cfg(test)] mod t { use super::*; }",
                "#[cfg(test)] mod t { use a::B; }",
                "#[cfg(test)] #[allow(unused_imports)] use a::B; #[cfg(test)] mod t { use super::*; }",
            ],
        ],
    );
}

#[test]
fn the_same_tests_leave_the_text_as_it_is() {
    let confusing = r####"const A: &str = "#[cfg(test)] mod a {\""; const B: &str = r##"}"# #[test]"##;
        /* /* #[test] */ fn b() { */ fn c<'a>(x: &'a u8) -> [char; 3] { ['{', '\'', '"'] } // {
        "####;
    let reformatted = TESTS.replace("{ ", "{\n    // Why.\n    ").replace("2)", "2,\n)");
    let field = "struct A { #[cfg(test)] n: u8 }";
    for (tests, rest) in [
        ("$ADD$TESTS", format!("$FIXED{reformatted}fn new() {{}}\nmod other;")),
        ("$ADD$TESTS", format!("{confusing}$TESTS$FIXED")),
        ("/// Old.\n$EXAMPLE$ADD", "/// New.\n$EXAMPLE/// More.\n$FIXED".into()),
        ("$ADD", "$FIXED$EXAMPLE fn new() {}".into()),
        ("mod old { $TESTS }", "mod new { $TESTS }".into()),
        (field, format!("{field} fn new() -> A {{ A {{ #[cfg(test)] n: 0 }} }}")),
    ] {
        let rest = expand(&rest);
        assert_eq!(splice("a.rs", &expand(tests), &rest), Some(rest));
    }
    assert_eq!(splice("a.rs", ADD, confusing), None);
    assert_eq!(splice("a.txt", TESTS, ""), None);
}

#[test]
fn doc_tests_come_back_on_their_items() {
    for changed in [
        EXAMPLE.replace("2)", "0)"),
        EXAMPLE.replacen("```", "```ignore", 1),
        EXAMPLE.replacen("```", "```no_run", 1),
        EXAMPLE.repeat(2),
    ] {
        let rest = format!("/// New.\n{changed}$FIXED");
        check("a.rs", &[["/// Old.\n$EXAMPLE$ADD", &rest, "/// New.\n$EXAMPLE$FIXED"]]);
    }
    check(
        "a.rs",
        &[
            ["$EXAMPLE$ADD", "/// ```text\n$FIXED", "$EXAMPLE///\n/// ```text\n$FIXED"],
            ["impl A { $EXAMPLE$ADD }", "impl A { $FIXED }", "impl A { $EXAMPLE///\n$FIXED }"],
            ["//! ```\n//! a();\n//! ```\n", "$ADD", "//! ```\n//! a();\n//! ```\n//!\n$ADD"],
            ["$EXAMPLE$ADD", "fn b() {}", "fn b() {} $EXAMPLE#[cfg(doctest)] const _: () = ();"],
        ],
    );
}

#[test]
fn python_doctests_come_back_on_their_definitions() {
    let method =
        |doc: &str| format!("class A:\n    def f(\n  x: int\n) -> int:\n{doc}        pass\n");
    let doc = |prose: &str, example: &str| {
        method(&format!("        '''{prose}\n\n        >>> f(1){example}\n        '''\n"))
    };
    let (old, new) = (doc("Old.", "\n        2"), doc("New.", "\n        2"));
    check(
        "a.py",
        &[
            [&old, &new, &new],
            [&old, &doc("New.", "\n        0"), &new],
            [&old, &doc("New.", "  # doctest: +SKIP\n        2"), &new],
            [&old, &method("        'Nothing.'\n"), &old],
            [&old, &method(""), &old],
            ["", &old, &old],
            ["def f():\n  '>>> 1'\n", "def f(): pass\n", "def f(): '>>> 1'; pass\n"],
            ["def f():\n  '>>> 1'\n", "x = 1\n", "x = 1\n\n\ndef _f_0():\n    '>>> 1'\n"],
            ["'>>> 1'\n", "# c\nimport a\n", "# c\n'>>> 1'\nimport a\n"],
            ["def f(): pass\n", "def f(): '>>> 1'\n", "def f(): ''\n"],
        ],
    );
    assert_eq!(splice("a.py", "x = '''\ndef f():\n  \">>> 1\"\n'''", ""), None);
}

const VITEST: &str = "if (import.meta.vitest) {\n  it('adds', () => is(`}`, /'}/, 2))\n}\n";
const ZIG: &str = "test \"adds\" {\n    try is('}', 2); // }\n}\n";

#[test]
fn vitest_and_zig_blocks_come_back() {
    for (path, block) in [("a.ts", VITEST), ("a.zig", ZIG)] {
        let (whole, weakened) = (format!("new\n{block}"), block.replace('2', "0"));
        check(path, &[[block, &format!("new\n{weakened}"), &whole], [block, "new\n", &whole]]);
        check(path, &[["", &format!("{whole}more"), "new more"]]);
    }
}

#[test]
fn tests_are_named() {
    let rust = expand("impl A { $EXAMPLE$ADD } $TESTS #[tokio::test] async fn b() {}");
    for (path, text, names) in [
        ("a.rs", rust.as_str(), &["A::add (doc test 1)", "tests::adds", "b"][..]),
        ("a.py", "class A:\n  def f():\n    '>>> 1'\ndef g(): pass", &["A.f (doctest)"]),
        ("a.ts", VITEST, &["adds"]),
        ("a.zig", ZIG, &["adds"]),
        ("a.c", TESTS, &[]),
    ] {
        assert_eq!(test_names(path, text), names);
    }
}

#[test]
fn a_text_that_is_cut_anywhere_is_still_read() {
    let rust =
        expand("//! é\n/** ```\n é */ $EXAMPLE$ADD r#\"é\"# 'é' \"\\é\" /*é*/ use a::{b}; $TESTS");
    let python = "class É:\n  async def f(a: 'é'):\n    r'''é\n    >>> '\\é'\n  é'''\n";
    for (path, text) in [("a.rs", &*rust), ("a.py", python), ("a.ts", VITEST), ("a.zig", ZIG)] {
        for (at, _) in text.char_indices() {
            for part in [&text[..at], &text[at..]] {
                assert!(splice(path, text, part).is_some() && splice(path, part, text).is_some());
                assert!(splice(path, part, part).is_none_or(|same| same == part), "{part}");
            }
        }
    }
    assert_eq!(splice("a.rs", "", &"{(".repeat(10_000)), None);
}
