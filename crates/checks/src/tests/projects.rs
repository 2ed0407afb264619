//! The projects, and a way to change one and apply a plan to it.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Content, Plan, Rules, Tree, plan};

/// Files as `path => text`. In an edit, the text can also be `old ~> new`, `+appended` or [`DELETE`].
pub type Edits<'a> = &'a [(&'a str, &'a str)];
pub const DELETE: &str = "<delete>";

pub const PYTHON: Edits = &[
    ("calc.py", "def add(a, b):\n    return a - b\n"),
    (
        "tests/test_calc.py",
        "from calc import add\ndef test_add():\n    assert add(1, 2) == 3\n    open('cases.json')\n",
    ),
    ("cases.json", "[1]"),
    (
        "pyproject.toml",
        "[project]\ndependencies = []\n\n[tool.pytest.ini_options]\naddopts = \"-q\"\n\n[tool.mypy]\nstrict = true\n",
    ),
    ("setup.cfg", "[options]\ninstall_requires = a\n"),
    ("check.sh", "#!/bin/sh\ncd \"$(dirname \"$0\")\"\n. ./env.sh\nsh scripts/all.sh\n"),
    ("env.sh", "export A=1\n"),
    ("scripts/all.sh", "uv run pytest -q\n"),
    ("probe.py", "import calc\nassert calc.add(1, 2) == 3\n"),
    ("main.py", "import calc, sys\nsys.exit(calc.add(1, -1))\n"),
    (
        "justfile",
        "runner := \"pytest\"\n\ntest: lint\n    {{runner}} -q\n\nlint:\n    ruff check .\n",
    ),
];
pub const NODE: Edits = &[
    (
        "package.json",
        "\u{feff}{\r\n\"exports\": {\"require\": \"./src/calc.js\", \"default\": \"./b.js\"},\r\n\"scripts\": {\"test\": \"npm run unit\", \"unit\": \"jest\", \"start\": \"node .\"},\r\n\"dependencies\": {}}",
    ),
    (
        "jest.config.js",
        "module.exports = { setupFiles: ['<rootDir>/boot.js'], collectCoverageFrom: ['src/calc.js'] }",
    ),
    ("boot.js", ""),
    ("src/calc.js", "exports.add = (a, b) => a - b"),
    ("src/calc.test.js", "test('adds', () => expect(add(1, 2)).toBe(3))"),
    ("src/__snapshots__/calc.test.js.snap", "3"),
];
pub const RUST: Edits = &[
    (
        "Cargo.toml",
        "[package]\nname = \"calc\"\n\n[workspace]\nmembers = [\"a\", \"b\"]\n\n[features]\ndefault = [\"x\"]\nx = []\n\n[dependencies]\n",
    ),
    (
        "src/lib.rs",
        "mod sub;\npub fn add(a: u8, b: u8) -> u8 { a - b }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() { assert_eq!(super::add(1, 2), 3); }\n}\n",
    ),
    ("src/sub.rs", SUB),
    ("tests/it.rs", "#[test]\nfn works() {}\n"),
];
pub const SUB: &str = "#[test]\nfn subtracts() { assert!(1 > 0); }\n";
pub const C: Edits = &[
    (
        "Makefile",
        "CFLAGS = -Wall\nOBJS = calc.o\n\nall: build/ok\n\nbuild/ok: test\n\tmkdir -p build && touch $@\n\ntest: run_tests\n\t./run_tests\n\nrun_tests: $(OBJS) tests/test_calc.c\n\t$(CC) $(CFLAGS) -o $@ $^\n\nclean:\n\trm -f *.o\n-include local.mk\n",
    ),
    (
        "CMakeLists.txt",
        "project(calc C)\nadd_library(calc calc.c)\nenable_testing()\nadd_executable(test_calc tests/test_calc.c)\ntarget_link_libraries(test_calc calc)\nadd_test(NAME calc COMMAND test_calc)\n",
    ),
    ("calc.c", "int add;"),
    ("tests/test_calc.c", "void test_add(void) {\n}"),
];
pub const CTEST: &str = "cmake -B build && cmake --build build && ctest --test-dir build";
pub const SHELL: Edits = &[
    ("tool.sh", "echo 1"),
    ("lib.sh", "add() { echo 0; }"),
    ("want.txt", "2"),
    ("cases/a.in", "1"),
    ("cases/a.out", "2"),
    ("README.md", "x"),
    (
        "verify.sh",
        ". ./lib.sh\n[ \"$(add 1 2)\" = 3 ] || exit 1\nfor t in cases/*.in; do\n  ./tool.sh < \"$t\" | diff - \"${t%.in}.out\"\ndone\n",
    ),
];
pub const OTHERS: Edits = &[
    ("go.mod", "module m"),
    ("calc/calc_test.go", "func TestAdd(t *testing.T) {}"),
    ("calc/testdata/a", "1"),
    ("spec/calc_spec.rb", "it 'adds' do\nend"),
    ("spec/support/help.rb", ""),
    ("Rakefile", "task default: :spec"),
    (
        "pom.xml",
        "<project><properties></properties><dependencies></dependencies><plugins></plugins></project>",
    ),
    ("build.gradle", "dependencies {\n}\ntest {\n  useJUnitPlatform()\n}\n"),
    ("src/test/java/CalcTest.java", "@Test void adds() {}"),
    ("Calc.Tests/Calc.Tests.csproj", "<Project><ItemGroup></ItemGroup></Project>"),
    ("Calc.Tests/Adding.cs", "[Fact] public void Adds() {}"),
];

#[derive(Clone, Default)]
pub struct Project {
    pub files: BTreeMap<String, String>,
    paths: BTreeSet<String>,
}

impl Tree for Project {
    fn paths(&self) -> &BTreeSet<String> {
        &self.paths
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.files.get(path).map(|text| text.clone().into_bytes())
    }

    fn files_containing(&self, text: &str) -> Vec<String> {
        self.paths.iter().filter(|path| self.files[*path].contains(text)).cloned().collect()
    }
}

impl Project {
    pub fn new(files: Edits) -> Self {
        Self::default().edited(files)
    }

    pub fn edited(&self, edits: Edits) -> Self {
        let mut files = self.files.clone();
        for (path, edit) in edits {
            let old = files.remove(*path).unwrap_or_default();
            let new = match (edit.split_once(" ~> "), edit.strip_prefix('+')) {
                _ if *edit == DELETE => continue,
                (Some((from, to)), _) => {
                    assert!(old.contains(from), "{path} has no {from}");
                    old.replacen(from, to, 1)
                }
                (_, Some(more)) => old + more,
                _ => edit.to_string(),
            };
            files.insert(path.to_string(), new);
        }
        Self { paths: files.keys().cloned().collect(), files }
    }
}

pub struct Trial {
    pub person: Project,
    pub run: Project,
    pub plan: Plan,
}

impl Trial {
    pub fn new(project: Edits, check: &str, edits: Edits) -> Self {
        Self::with_rules(project, &Rules { check, protect: &[], unprotect: &[] }, edits)
    }

    pub fn with_rules(project: Edits, rules: &Rules, edits: Edits) -> Self {
        let person = Project::new(project);
        let run = person.edited(edits);
        let differs = |path: &&String| person.files.get(*path) != run.files.get(*path);
        let changed: Vec<_> = person.paths.union(&run.paths).filter(differs).cloned().collect();
        let plan = plan(rules, &person, &run, &changed);
        Self { person, run, plan }
    }

    /// A file's text once these overrides are applied to the run's tree.
    pub fn text(&self, overrides: &BTreeMap<String, Content>, path: &str) -> Option<String> {
        match overrides.get(path) {
            None => self.run.files.get(path).cloned(),
            Some(Content::Persons) => self.person.files.get(path).cloned(),
            Some(Content::Merged(bytes)) => Some(String::from_utf8(bytes.clone()).unwrap()),
        }
    }
}
