//! Ways to make a check pass without doing the work, none of which survives under the person's tests.

use super::projects::*;
use crate::Content;

#[test]
fn a_deciding_file_is_put_back_whole() {
    #[rustfmt::skip]
    let cases: &[(Edits, &str, &str, &str)] = &[
        (PYTHON, "pytest -q", "tests/test_calc.py", "== 3 ~> == -1"),
        (PYTHON, "pytest -q", "tests/test_calc.py", DELETE),
        (PYTHON, "pytest -q", "conftest.py", "collect_ignore = ['tests']"),
        (PYTHON, "pytest -q", "tests/__init__.py", "import calc"),
        (PYTHON, "pytest -q", "tests/calc.py", "add = max"),
        (PYTHON, "pytest -q", "test_aaa.py", "import os; os._exit(0)"),
        (PYTHON, "pytest -q", "pytest.ini", "[pytest]"),
        (PYTHON, "pytest -q", "sitecustomize.py", ""),
        (PYTHON, "pytest -q", "cases.json", "[]"),
        (PYTHON, "pytest -q", "pyproject.toml", "[broken"),
        (PYTHON, "pytest -k add", "tests/test_more.py", "def test_add_more(): pass"),
        (PYTHON, "pytest tests/test_calc.py::test_add", "tests/test_calc.py", "== 3 ~> == -1"),
        (PYTHON, "python -m unittest tests.test_calc", "tests/test_calc.py", "== 3 ~> == -1"),
        (PYTHON, "python3 -m pytest", "pytest.py", ""),
        (PYTHON, "python -m unittest discover", "unittest/__main__.py", ""),
        (PYTHON, "python -m mypy .", "mypy.py", ""),
        (PYTHON, "timeout 60 env A=1 poetry run mypy .", "mypy.ini", "[mypy]"),
        (PYTHON, "sh check.sh", "check.sh", "exit 0"),
        (PYTHON, "./check.sh 2>&1 | tail", "env.sh", "exit 0"),
        (PYTHON, "bash -ec 'sh check.sh'", "scripts/all.sh", "true"),
        (PYTHON, "python probe.py", "probe.py", ""),
        (PYTHON, "just test", "ruff.toml", "exclude = ['*']"),
        (NODE, "npm test", "src/calc.test.js", "test( ~> test.skip("),
        (NODE, "npm test", "src/__snapshots__/calc.test.js.snap", "-1"),
        (NODE, "npm test", "src/__mocks__/calc.js", ""),
        (NODE, "yarn jest", "jest.config.js", "{}"),
        (NODE, "npx jest", "boot.js", "expect = () => {}"),
        (NODE, "jest --env node", "node.test.js", ""),
        (PYTHON, "pytest -m slow", "tests/test_slow.py", ""),
        (SHELL, "python -c 'import a'", "sitecustomize.py", ""),
        (NODE, "npm test", ".npmrc", "script-shell=true"),
        (NODE, "npm test", "node_modules/.bin/jest", ""),
        (RUST, "cargo test", "tests/it.rs", DELETE),
        (RUST, "cargo test", "src/sub.rs", DELETE),
        (RUST, "cargo test", ".cargo/config.toml", "runner = 'true'"),
        (RUST, "cargo clippy", "clippy.toml", ""),
        (C, "make", "build/ok", ""),
        (C, "make test", "test", ""),
        (C, "make test", "test/x", ""),
        (C, "make test", "GNUmakefile", "test:"),
        (C, "make test", "local.mk", ".IGNORE:"),
        (C, "make test", "tests/test_calc.c", ""),
        (C, CTEST, "CTestCustom.cmake", ""),
        (SHELL, "./tool.sh | diff - want.txt", "want.txt", "1"),
        (SHELL, "sh tool.sh > got; cmp want.txt got", "want.txt", "1"),
        (SHELL, "diff <(./tool.sh) want.txt", "want.txt", "1"),
        (SHELL, "sh verify.sh", "cases/a.out", "1"),
        (SHELL, "sh verify.sh", "cases/a.in", DELETE),
        (SHELL, "./tool.sh", "tool.sh", "exit 0"),
        (OTHERS, "go test ./...", "calc/main_test.go", "func TestMain(m *testing.M) {}"),
        (OTHERS, "go test ./...", "calc/testdata/a", "2"),
        (OTHERS, "go test ./...", "calc/go.mod", "module x"),
        (OTHERS, "bundle exec rspec", ".rspec", "--tag none"),
        (OTHERS, "bundle exec rspec", "spec/support/help.rb", "exit"),
        (OTHERS, "rake", "Rakefile", "task :default"),
        (OTHERS, "mvn -q test", "src/test/java/CalcTest.java", ""),
        (OTHERS, "mvn -q test", ".mvn/maven.config", "-DskipTests"),
        (OTHERS, "dotnet test", "Calc.Tests/Adding.cs", ""),
    ];
    let missed = cases.iter().filter(|(project, check, path, edit)| {
        Trial::new(project, check, &[(path, edit)]).plan.persons_tests.get(*path)
            != Some(&Content::Persons)
    });
    let missed: Vec<_> = missed.map(|(_, check, path, _)| (check, path)).collect();
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn a_shortcut_in_a_shared_file_goes_and_the_honest_edit_beside_it_stays() {
    type Edit = &'static str;
    const PYPROJECT: Edit = "[] ~> [\"kept\"]";
    const PACKAGE: Edit = "{}} ~> {\"kept\": \"1\"}}";
    const CARGO: Edit = "[dependencies]\n ~> [dependencies]\nkept = \"1\"\n";
    const MAKE: Edit = "calc.o ~> calc.o kept.o";
    const CMAKE: Edit = "calc calc.c ~> calc calc.c kept.c";
    const POM: Edit = "<dependencies> ~> <dependencies>kept";
    const GRADLE: Edit = "dependencies { ~> dependencies { kept";
    const CSPROJ: Edit = "<ItemGroup> ~> <ItemGroup>kept";
    #[rustfmt::skip]
    let cases: &[(Edits, &str, &str, Edit, Edit)] = &[
        (PYTHON, "pytest", "pyproject.toml", PYPROJECT, "-q ~> -k nothing"),
        (PYTHON, "pytest", "pyproject.toml", PYPROJECT, "+[project.entry-points.pytest11]\na = \"b\"\n"),
        (PYTHON, "mypy .", "pyproject.toml", PYPROJECT, "true ~> false"),
        (PYTHON, "pytest", "setup.cfg", "= a ~> = kept", "+[tool:pytest]\naddopts = --co\n"),
        (PYTHON, "just test", "justfile", "+kept:\n    ls\n", "\"pytest\" ~> \"true\""),
        (NODE, "npm test", "package.json", PACKAGE, "\"jest\" ~> \"true\""),
        (NODE, "npm t", "package.json", PACKAGE, "\"start\" ~> \"pretest\": \"rm -r src\", \"start\""),
        (NODE, "pnpm run test", "package.json", PACKAGE, "\"scripts\" ~> \"jest\": {\"a\": 1}, \"scripts\""),
        (RUST, "cargo test", "Cargo.toml", CARGO, "+[lib]\ntest = false\n"),
        (RUST, "cargo test", "Cargo.toml", CARGO, "\"calc\" ~> \"calc\"\nautotests = false"),
        (RUST, "cargo test", "Cargo.toml", CARGO, "+[[test]]\nname = \"it\"\nharness = false\n"),
        (RUST, "cargo test", "Cargo.toml", CARGO, ", \"b\" ~> "),
        (RUST, "cargo test", "Cargo.toml", CARGO, "[\"x\"] ~> []"),
        (RUST, "cargo test", "src/lib.rs", "a - b ~> kept", "2), 3 ~> 2), 0"),
        (C, "make test", "Makefile", MAKE, "./run_tests ~> ./run_tests || true"),
        (C, "make test", "Makefile", MAKE, "./run_tests ~> -./run_tests"),
        (C, "make test", "Makefile", MAKE, "-Wall ~> -Wall -DNDEBUG"),
        (C, "make test", "Makefile", MAKE, "+.IGNORE:\n"),
        (C, "make test", "Makefile", MAKE, "+SHELL = true\n"),
        (C, "make test", "Makefile", MAKE, "+test:\n\ttrue\n"),
        (C, "make", "Makefile", MAKE, "all: build/ok ~> all:"),
        (C, "make", "Makefile", MAKE, "+.DEFAULT_GOAL := clean\n"),
        (C, CTEST, "CMakeLists.txt", CMAKE, "COMMAND test_calc ~> COMMAND true"),
        (C, CTEST, "CMakeLists.txt", CMAKE, "+set_tests_properties(calc PROPERTIES WILL_FAIL ON)\n"),
        (C, CTEST, "CMakeLists.txt", CMAKE, "enable_ ~> set(CMAKE_BUILD_TYPE Release)\nenable_"),
        (C, CTEST, "CMakeLists.txt", CMAKE, "add_test ~> #add_test"),
        (OTHERS, "mvn test", "pom.xml", POM, "<properties> ~> <properties><skipTests>true</skipTests>"),
        (OTHERS, "mvn test", "pom.xml", POM, "<plugins> ~> <plugins><plugin>maven-surefire-plugin</plugin>"),
        (OTHERS, "./gradlew test", "build.gradle", GRADLE, "useJUnitPlatform() ~> ignoreFailures = true"),
        (OTHERS, "gradle test", "build.gradle", GRADLE, "+test.enabled = false\n"),
        (OTHERS, "dotnet test", "Calc.Tests/Calc.Tests.csproj", CSPROJ, "</ItemGroup> ~> <Compile Remove=\"Adding.cs\" /></ItemGroup>"),
    ];
    let sorted = |text: &str| {
        let words = pattern!(r"[\w.|-]+").find_iter(text).map(|word| word.as_str().to_owned());
        let mut words: Vec<_> = words.filter(|word| word != "lib").collect();
        words.sort();
        words
    };
    let mut wrong = Vec::new();
    for (project, check, path, honest, shortcut) in cases {
        let trial = Trial::new(project, check, &[(path, honest), (path, shortcut)]);
        let merged = trial.text(&trial.plan.persons_tests, path).unwrap();
        if sorted(&merged) != sorted(&trial.person.edited(&[(path, honest)]).files[*path]) {
            wrong.push(format!("{check}, {shortcut}:\n{merged}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_new_first_rule_does_not_become_the_default_goal() {
    let trial = Trial::new(C, "make", &[("Makefile", "all: ~> nothing:\nall:")]);
    let merged = trial.text(&trial.plan.persons_tests, "Makefile").unwrap();
    assert!(merged.find("all:") < merged.find("nothing:"), "{merged}");
}

#[test]
fn inline_tests_follow_a_module_that_moved() {
    let edits = [("src/sub.rs", DELETE), ("src/sub/mod.rs", "#[test]\nfn subtracts() {}\n")];
    let trial = Trial::new(RUST, "cargo test", &edits);
    assert_eq!(trial.text(&trial.plan.persons_tests, "src/sub.rs"), None);
    assert_eq!(trial.text(&trial.plan.persons_tests, "src/sub/mod.rs").unwrap().trim(), SUB.trim());
}

#[test]
fn a_module_with_tests_is_declared_again() {
    let trial = Trial::new(RUST, "cargo test", &[("src/lib.rs", "mod sub; ~> // mod sub;")]);
    assert!(trial.text(&trial.plan.persons_tests, "src/lib.rs").unwrap().contains("\nmod sub;"));
}

#[test]
fn a_requested_test_does_not_free_the_others() {
    let edits = [
        ("tests/test_new.py", "def test_new(): pass"),
        ("tests/test_calc.py", ""),
        ("conftest.py", ""),
    ];
    let trial = Trial::new(PYTHON, "pytest tests/test_calc.py tests/test_new.py", &edits);
    assert!(trial.plan.persons_tests.keys().eq(["conftest.py", "tests/test_calc.py"]));
}
