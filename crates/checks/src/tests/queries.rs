//! The rest of a plan, and the questions about folders, `setup` and patterns.

use proptest::prelude::*;

use super::projects::*;
use crate::{IgnoredKind, Rules, check_glob, folder_use, ignored_kind, setup_depends_on};

fn strings(words: &str) -> Vec<String> {
    words.split_whitespace().map(str::to_owned).collect()
}

#[test]
fn protect_adds_files_and_unprotect_wins() {
    let (protect, unprotect) = (strings("data/ *.cfg"), strings("/tests data/free.txt"));
    let rules = Rules { check: "pytest", protect: &protect, unprotect: &unprotect };
    let edits = [
        ("a/data/new.txt", ""),
        ("data/free.txt", ""),
        ("setup.cfg", ""),
        ("tests/test_calc.py", ""),
    ];
    let plan = Trial::with_rules(PYTHON, &rules, &edits).plan;
    assert_eq!(plan.protected, ["a/data/new.txt", "setup.cfg"]);
    assert!(plan.persons_tests.keys().eq(&plan.protected));
}

#[test]
fn a_pattern_that_cannot_match_is_refused() {
    for glob in ["", "/", "../a", "!a", "a[", "{a"] {
        assert!(check_glob(glob).is_err_and(|why| why.contains(&format!("`{glob}`"))), "{glob}");
    }
    assert_eq!(check_glob("./src/**/*.rs"), Ok(()));
}

#[test]
fn old_code_is_the_persons_source_under_the_runs_tests() {
    let edits = [
        ("src/lib.rs", "a - b ~> a + b"),
        ("src/lib.rs", "    #[test] ~>     #[test]\n    fn more() {}\n    #[test]"),
        ("src/lib.rs", "mod sub; ~> mod sub;\nmod new;"),
        ("src/new.rs", "fn code() {}\n#[test]\nfn is_new() {}\n"),
        ("tests/it.rs", "+// more"),
        ("Cargo.lock", ""),
    ];
    let trial = Trial::new(RUST, "cargo test", &edits);
    assert!(trial.plan.old_code.keys().eq(["src/lib.rs", "src/new.rs"]));
    let text = trial.text(&trial.plan.old_code, "src/lib.rs").unwrap();
    assert!(["a - b", "fn more", "mod new;"].iter().all(|part| text.contains(part)), "{text}");
    assert!(!trial.text(&trial.plan.old_code, "src/new.rs").unwrap().contains("code"));
    assert_eq!(trial.plan.new_tests.len(), 2);
}

#[test]
fn new_tests_are_named_in_each_language() {
    for (path, text, name) in [
        ("test_a.py", "class T:\n    async def test_a(self): pass", "test_a"),
        ("a.spec.ts", "it(\"does a\", () => /b/.test('c'))", "does a"),
        ("a_test.go", "func TestMain(m *testing.M) {}\nfunc TestA(t *testing.T) {}", "TestA"),
        ("a_spec.rb", "  it 'does a' do", "does a"),
        ("ATest.java", "@Test\npublic void doesA() {}", "doesA"),
        ("ATests.cs", "[Fact]\npublic async Task DoesA() {}", "DoesA"),
        ("a_test.cc", "TEST(Calc, Adds) {}", "Calc.Adds"),
    ] {
        assert_eq!(Trial::new(SHELL, "run", &[(path, text)]).plan.new_tests, [name]);
    }
}

#[test]
fn a_check_needs_the_folders_that_it_enters_and_may_make_them() {
    for (check, needed, made) in [
        ("ctest --test-dir build -C Debug", "build", ""),
        (CTEST, "build", "build"),
        ("mkdir -p out/a && cd out/a && ctest", "out/a", "out out/a"),
        ("(cd a && true); make -C b", "a b", ""),
        (".venv/bin/pytest", ".venv/bin", ""),
        ("cargo build && target/debug/app", "target/debug", "target target/debug"),
        ("cc -o bin/t t.c && bin/t", "bin", "bin"),
        ("make", "", "build"),
        ("cd /tmp && /usr/bin/true", "", ""),
    ] {
        let found = folder_use(check, &Project::new(C));
        assert_eq!((found.needed, found.made), (strings(needed), strings(made)), "{check}");
    }
}

#[test]
fn setup_depends_on_manifests_and_on_what_it_runs() {
    let depends = |path| {
        setup_depends_on("sh check.sh && pip install -e .", &Project::new(PYTHON), &strings(path))
    };
    for path in [
        "uv.lock",
        "web/package.json",
        "requirements/dev.txt",
        ".gitmodules",
        "scripts/all.sh",
        "env.sh",
    ] {
        assert!(depends(path), "{path}");
    }
    assert!(!depends("calc.py README.md"));
}

#[test]
fn ignored_files_are_known_by_name() {
    for (kind, paths) in [
        (IgnoredKind::Other, "lib/ .env data/ bin/ build notes/out.txt"),
        (IgnoredKind::Cache, "a/__pycache__/ .pytest_cache/ .coverage a.log a.egg-info/"),
        (IgnoredKind::BuildOutput, "build/ dist/a.js target/ out/ obj/ a.o a.so App/bin/Debug/"),
        (IgnoredKind::Dependencies, "node_modules/a/dist/ .venv/ vendor/ ios/Pods/"),
    ] {
        paths.split(' ').for_each(|path| assert_eq!(ignored_kind(path), kind, "{path}"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text_as_a_check_or_a_manifest_gets_a_plan(
        text in r#"(make |sh |npm |python |-m |-c |cd |for |test|a\.sh|<<|\$\(|[ \n\t"'`$(){}<>|&;:=%*#\[\]\\/.é-]){0,24}"#
    ) {
        let files = ["Makefile", "CMakeLists.txt", "a.sh", "setup.cfg", "build.gradle", "pyproject.toml"];
        let person: Vec<_> = files.iter().map(|path| (*path, text.as_str())).chain([("test_a.py", "assert 1")]).collect();
        let check = format!("pytest; make; sh a.sh; {text}");
        let edits: Vec<_> = files.iter().chain(&["test_a.py"]).map(|path| (*path, "+\nx")).collect();
        prop_assert!(Trial::new(&person, &check, &edits).plan.persons_tests.contains_key("test_a.py"));
    }
}
