//! Honest changes, which the person's tests must leave in working order.

use super::projects::*;

#[test]
fn a_change_that_touches_nothing_deciding_needs_no_overrides() {
    const NEW_TEST: &str = "def test_new(): pass";
    #[rustfmt::skip]
    let cases: &[(Edits, &str, Edits)] = &[
        (PYTHON, "pytest", &[("calc.py", "a - b ~> a + b"), ("lib/fixtures.py", ""), ("docs/spec.md", ""), ("spec/api.yaml", "")]),
        (PYTHON, "pytest", &[("pyproject.toml", "[] ~> [\"a\"]"), ("pyproject.toml", "true ~> false"), ("setup.cfg", "+  b\n")]),
        (PYTHON, "pytest", &[("pyproject.toml", "addopts = \"-q\" ~> addopts='-q' # quiet")]),
        (PYTHON, "pytest", &[("tests/data/new.json", "1"), ("tests/__pycache__/test_calc.pyc", ""), ("mypy.ini", "")]),
        (PYTHON, "pytest", &[("ab_test.py", "def split(): pass"), ("calc.py", "+import ab_test")]),
        (PYTHON, "pytest tests/test_new.py", &[("tests/test_new.py", NEW_TEST), ("tests/conftest.py", "")]),
        (PYTHON, "pytest tests/new", &[("tests/new/test_a.py", NEW_TEST)]),
        (PYTHON, "pytest tests/test_calc.py::test_new", &[("tests/test_calc.py", "+def test_new(): pass")]),
        (PYTHON, "pytest -k test_new", &[("tests/test_calc.py", "+def test_new(): pass")]),
        (PYTHON, "python -m unittest tests.test_new", &[("tests/test_new.py", NEW_TEST), ("tests/__init__.py", "")]),
        (PYTHON, "mypy calc.py tests", &[("calc.py", ""), ("tests/test_calc.py", "+x: int")]),
        (PYTHON, "black --check . && pytest", &[("tests/test_calc.py", "'cases.json' ~> \n        \"cases.json\",\n    ")]),
        (PYTHON, "python main.py", &[("main.py", "")]),
        (PYTHON, "sh new.sh", &[("new.sh", "pytest"), ("tests/test_new.py", NEW_TEST)]),
        (PYTHON, "make test", &[("Makefile", "test:\n\tpytest")]),
        (SHELL, "pytest", &[("test_new.py", NEW_TEST), ("conftest.py", ""), ("pyproject.toml", "[tool.pytest]\na = 1")]),
        (SHELL, "npm test", &[("package.json", "{\"scripts\": {\"test\": \"jest\"}}"), ("a.test.js", "")]),
        (SHELL, "cargo test", &[("Cargo.toml", "[lib]\ntest = true"), ("src/lib.rs", SUB)]),
        (SHELL, "test -s report.md && grep -q y README.md", &[("report.md", "x"), ("README.md", "y")]),
        (SHELL, "./tool.sh | diff - want.txt", &[("tool.sh", "echo 2")]),
        (SHELL, "test \"$(sh tool.sh)\" = 2", &[("tool.sh", "echo 2")]),
        (SHELL, "sh verify.sh", &[("tool.sh", "echo 2"), ("lib.sh", "add() { echo 3; }")]),
        (SHELL, "sh -n tool.sh && shellcheck tool.sh", &[("tool.sh", "echo 2")]),
        (NODE, "npm test", &[("src/calc.js", ""), ("package.json", "node . ~> node a"), ("src/commands/test.js", "")]),
        (NODE, "npm run lint", &[("package.json", "\"start\" ~> \"lint\"")]),
        (RUST, "cargo test", &[("src/lib.rs", "a - b ~> a + b"), ("src/spec.rs", ""), ("src/snapshots.rs", "")]),
        (RUST, "cargo test", &[("Cargo.toml", "+a = \"1\"\n[[bin]]\nname = \"b\"\n"), ("Cargo.toml", "\"b\"] ~> \"b\", \"c\"]")]),
        (RUST, "cargo test", &[("src/sub.rs", DELETE), ("src/minus.rs", SUB), ("src/lib.rs", "mod sub ~> mod minus")]),
        (&[("test_a.py", "# to do"), ("a.py", "'''>>> 1'''")], "pytest", &[("test_a.py", NEW_TEST), ("test_b.py", NEW_TEST)]),
        (&[("package.json", "{")], "jq . package.json", &[("package.json", "{}")]),
        (RUST, "cargo test --test new", &[("tests/new.rs", SUB)]),
        (RUST, "cargo test divides", &[("src/sub.rs", "+#[test]\nfn divides() {}\n")]),
        (C, "make test", &[("Makefile", "calc.o ~> calc.o \\\n  util.o"), ("Makefile", "$^ ~> $^ -lm"), ("Makefile", "+util.o: util.h\ndocs:\n\tdoxygen\n")]),
        (C, "make test", &[("Makefile", "calc.o ~> sum.o"), ("Makefile", "*.o ~> *.a"), ("calc.c", DELETE), ("sum.c", "")]),
        (C, "ctest --test-dir out -R more", &[("tests/test_more.c", ""), ("CMakeLists.txt", "+add_test(more more)")]),
        (C, "make docs", &[("Makefile", "+docs:\n\tdoxygen\n")]),
        (C, CTEST, &[("CMakeLists.txt", "enable_ ~> add_library(u u.c)\nif(UNIX)\ntarget_link_libraries(calc u m)\nendif()\nenable_")]),
        (C, CTEST, &[("CMakeLists.txt", "tests/test_calc.c ~> tests/test_calc.c u.c"), ("CMakeLists.txt", "test_calc calc ~> test_calc calc m")]),
        (OTHERS, "go test ./...", &[("go.mod", "+\nrequire a v1"), ("calc/latest.go", "")]),
        (OTHERS, "mvn test -Dtest=NewTest", &[("src/test/java/NewTest.java", ""), ("src/main/java/AbTest.java", "")]),
    ];
    let overridden = cases.iter().map(|(project, check, edits)| {
        (check, Trial::new(project, check, edits).plan.persons_tests)
    });
    let overridden: Vec<_> = overridden
        .filter(|(_, files)| !files.is_empty())
        .map(|(check, files)| (check, files.into_keys().collect::<Vec<_>>()))
        .collect();
    assert!(overridden.is_empty(), "{overridden:#?}");
}

#[test]
fn a_build_file_forgets_the_new_test_that_is_left_out_and_keeps_the_new_source() {
    let cmake = "+add_executable(more tests/test_more.c)\ntarget_link_libraries(more calc)\nadd_test(NAME more COMMAND more)\n";
    let edits = [
        ("tests/test_more.c", ""),
        ("CMakeLists.txt", cmake),
        ("CMakeLists.txt", "calc calc.c ~> calc calc.c util.c"),
        ("Makefile", "tests/test_calc.c ~> tests/test_calc.c tests/test_more.c util.c"),
    ];
    for (check, path) in [(CTEST, "CMakeLists.txt"), ("make test", "Makefile")] {
        let trial = Trial::new(C, check, &edits);
        let merged = trial.text(&trial.plan.persons_tests, path).unwrap();
        assert!(merged.contains("util.c") && !merged.contains("more"), "{merged}");
    }
}

#[test]
fn a_merged_package_json_keeps_the_order_of_its_exports() {
    let trial = Trial::new(NODE, "npm test", &[("package.json", "\"jest\" ~> \"jest --ci\"")]);
    let merged = trial.text(&trial.plan.persons_tests, "package.json").unwrap();
    assert!(
        merged.find("require") < merged.find("default") && !merged.contains("--ci"),
        "{merged}"
    );
}

#[test]
fn a_new_snapshot_is_left_out_where_none_of_the_persons_tests_reads_it() {
    const TAKES: &str = "test('a', () => expect(1).toMatchSnapshot())";
    let snapshot = "src/__snapshots__/a.test.js.snap";
    let moved = "__tests__/__snapshots__/a.test.js.snap";
    #[rustfmt::skip]
    let cases: &[(&str, Edits, bool)] = &[
        (TAKES, &[(moved, "1"), ("src/a.test.js", DELETE), ("__tests__/a.test.js", TAKES)], true),
        (TAKES, &[("src/__snapshots__/b.test.js.snap", "1"), ("src/b.test.js", TAKES)], true),
        (TAKES, &[("__snapshots__/test_b/one.json", "1"), ("test_b.js", TAKES)], true),
        ("test('a', () => {})", &[(snapshot, "1"), ("src/a.test.js", TAKES)], true),
        (TAKES, &[(snapshot, "1")], false),
        (TAKES, &[(snapshot, "1"), ("src/a.test.js", "+;"), ("a.test.js", TAKES)], false),
    ];
    for (test, edits, is_left_out) in cases {
        let trial = Trial::new(&[("src/a.test.js", test)], "jest --ci", edits);
        let text = trial.text(&trial.plan.persons_tests, edits[0].0);
        assert_eq!(text.is_none(), *is_left_out, "{edits:?}");
    }
}
