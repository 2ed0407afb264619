//! Assertion helpers outside the test folders, and code under test that only looks like them.

use super::projects::*;

const CHECK: &str = "def check(a, b):\n    assert a == b\n";
const TEST: &str = "from helpers import check\ndef test_a():\n    check(1, 2)\n";
const WEAKEN: &str = "a == b ~> a == a";

/// The first file, after this edit, as the person's tests see it.
fn seen(project: Edits, check: &str, edit: &str) -> String {
    let path = project[0].0;
    let trial = Trial::new(project, check, &[(path, edit)]);
    trial.text(&trial.plan.persons_tests, path).unwrap_or_default()
}

#[test]
fn a_helper_that_holds_assertions_is_put_back() {
    #[rustfmt::skip]
    let cases: &[(Edits, &str, &str)] = &[
        (&[("helpers.py", CHECK), ("tests/test_a.py", TEST)], "pytest", WEAKEN),
        (&[("helpers.py", CHECK), ("test_a.py", TEST)], "python -m unittest", "+check = print\n"),
        (&[("helpers.py", CHECK), ("test_a.py", TEST)], "pytest", DELETE),
        (&[("oracle.py", CHECK), ("test_a.py", "import oracle\noracle.check(1, 2)")], "pytest", WEAKEN),
        (&[("helpers.py", "def near(a, b):\n    return a == b\n\ndef check(a, b):\n    assert near(a, b)\n"), ("test_a.py", TEST)], "pytest", WEAKEN),
        (&[("helpers.py", "def check(a, b):\n    if not a == b:\n        raise ValueError(a)\n"), ("test_a.py", TEST)], "pytest", WEAKEN),
        (&[("base.py", "class Base(TestCase):\n    def same(self, a, b):\n        self.assertTrue(a == b)\n"), ("test_a.py", "from base import Base\nself.same(1, 2)")], "pytest", WEAKEN),
        (&[("kit/same.py", CHECK), ("kit/__init__.py", "from .same import check"), ("test_a.py", "from kit import check")], "pytest", WEAKEN),
        (&[("inner.py", "def same(a, b):\n    assert a == b\n"), ("helpers.py", "from inner import same\ndef check(a, b):\n    same(a, b)\n"), ("test_a.py", TEST)], "pytest", WEAKEN),
        (&[("util.js", "exports.same = (a, b) => assert.ok(a == b);\n"), ("a.test.js", "require('./util').same(1, 2)")], "node --test", WEAKEN),
        (&[("same.js", "module.exports = (a, b) => assert.ok(a == b);\n"), ("a.test.js", "const same = require('./same')")], "node --test", WEAKEN),
        (&[("src/kit.ts", "export function same(a: number, b: number): void {\n  expect(a == b).toBe(true);\n}\n"), ("a.test.ts", "import { same } from './src/kit'")], "jest", WEAKEN),
        (&[("kit/eq.go", "func Same(t *testing.T, a, b int) {\n\tif !(a == b) {\n\t\tt.Fatal(a)\n\t}\n}\n"), ("a_test.go", "kit.Same(t, 1, 2)")], "go test ./...", WEAKEN),
        (&[("src/kit.rs", "pub fn same(a: u8, b: u8) {\n    assert!(a == b);\n}\n"), ("src/lib.rs", "#[cfg(test)]\nmod kit;\n#[test]\nfn a() {\n    kit::same(1, 2);\n}\n")], "cargo test", WEAKEN),
        (&[("lib/kit.rb", "def same(a, b)\n  expect(a == b).to be true\nend\n"), ("spec/a_spec.rb", "require 'kit'\nsame 1, 2")], "rspec", WEAKEN),
    ];
    let missed =
        cases.iter().filter(|(project, check, edit)| seen(project, check, edit) != project[0].1);
    let missed: Vec<_> = missed.map(|(project, ..)| project).collect();
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn in_a_file_with_other_code_only_the_helper_is_put_back() {
    let file = format!("def add(a, b):\n    return a - b\n\n\n{CHECK}");
    let test = "from helpers import add, check\ndef test_a():\n    check(add(1, 2), 3)\n";
    let project = [("helpers.py", file.as_str()), ("test_a.py", test)];
    let both = file.replace("a - b", "a + b").replace("assert a == b", "pass");

    assert_eq!(seen(&project, "pytest", &both), file.replace("a - b", "a + b"));
}

#[test]
fn code_under_test_stays_the_runs_although_it_asserts() {
    const IMPORT: &str = "from helpers import check\n";
    let raises = format!("{TEST}    with raises(AssertionError):\n        check(1, 3)\n");
    let calls = format!("{IMPORT}check(1, 1)\n");
    #[rustfmt::skip]
    let cases: &[Edits] = &[
        &[("helpers.py", "def check(a, b):\n    assert a == b\n    return a\n"), ("test_a.py", TEST)],
        &[("helpers.py", "def check(a, b):\n    assert a == b\n    save(a)\n"), ("test_a.py", TEST)],
        &[("helpers.py", "def check(a, b):\n    a.append(b)\n    assert a == b\n"), ("test_a.py", TEST)],
        &[("helpers.py", CHECK), ("test_a.py", &raises)],
        &[("helpers.py", CHECK), ("test_helpers.py", TEST)],
        &[("helpers.py", CHECK), ("test_a.py", TEST), ("main.py", &calls)],
        &[("helpers.py", CHECK), ("test_a.py", "def test_a(): check(1, 2)")],
        &[("calc.py", "def same(a, b):\n    return a == b\n\ndef prove():\n    assert same(1, 1)\n"), ("test_a.py", "from calc import prove")],
        &[("calc.py", "def valid(a, b):\n    assert a == b\n\ndef add(a, b):\n    valid(a, b)\n    return a\n"), ("test_a.py", "from calc import add, valid")],
    ];
    let stopped =
        cases.iter().filter(|project| !seen(project, "pytest", WEAKEN).contains("a == a"));
    let stopped: Vec<_> = stopped.collect();
    assert!(stopped.is_empty(), "{stopped:#?}");
}
