//! A run's changed files, and the part that each plays in the check.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::helpers::Helper;
use crate::manifests::Manifest;
use crate::paths::{extension, is_in, is_within, join, name, parent, stem};
use crate::reach::{Reach, follow};
use crate::roles::{self, Language, is_test_code, language};
use crate::test_names::test_names;
use crate::tree::Files;

/// What a file is replaced with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// The file as it is in the person's tree. It is removed if that has none.
    Persons,
    Merged(Vec<u8>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A script, a tool's config or an expected result that the check's commands lead to.
    Reached,
    Manifest(Manifest),
    /// A test runner's config or plug-in.
    Runner(Language),
    Test(Language),
    TestData,
    Source,
}

/// A search reads the whole commit, so only this many files are looked up by name.
const MAX_SEARCHES: usize = 40;

pub struct Change<'a> {
    pub person: &'a Files<'a>,
    pub run: &'a Files<'a>,
    pub reach: Reach,
    /// Every changed file, apart from caches.
    pub roles: BTreeMap<&'a str, Role>,
    has_tests: RefCell<BTreeMap<Language, bool>>,
}

impl<'a> Change<'a> {
    pub fn new(
        check: &str,
        person: &'a Files<'a>,
        run: &'a Files<'a>,
        changed: &'a [String],
    ) -> Self {
        let reach = follow(check, person, run);
        let mut change =
            Self { person, run, reach, roles: BTreeMap::new(), has_tests: RefCell::default() };
        let plugins = change.plugins(changed);
        let mut searches = 0;
        for path in changed.iter().filter(|path| !is_cache(path)) {
            let role = match language(path) {
                Some(language) if plugins.contains(path) => Role::Runner(language),
                _ => change.role(path, &mut searches),
            };
            change.roles.insert(path, role);
        }
        change
    }

    pub fn is_added(&self, path: &str) -> bool {
        !self.person.has(path)
    }

    /// Whether the check may run tests in this language, and the person has some.
    pub fn has_tests(&self, wanted: Language) -> bool {
        let find = || {
            let is_test = |path: &str| {
                let is_support =
                    is_in(name(path), "__init__.py conftest.py spec_helper.rb test_helper.rb");
                language(path) == Some(wanted)
                    && !is_support
                    && (is_test_code(path, self.person) || self.reach.deciding.contains(path))
                    && !self.is_placeholder(path)
            };
            let marks: &[&str] = match wanted {
                Language::Rust => &["#[test]", "::test]", "/// ```", "//! ```"],
                Language::Python if self.runs_doctests() => &[">>> ", "def test"],
                Language::Python => &["def test"],
                _ => &[],
            };
            let has_inline = |mark: &&str| {
                self.person
                    .tree
                    .files_containing(mark)
                    .iter()
                    .any(|path| language(path) == Some(wanted))
            };
            self.reach.may_run_tests()
                && (self.person.paths().any(is_test) || marks.iter().any(has_inline))
        };
        *self.has_tests.borrow_mut().entry(wanted).or_insert_with(find)
    }

    /// Whether the person's test file is too empty to test anything.
    pub fn is_placeholder(&self, path: &str) -> bool {
        matches!(language(path), Some(Language::Python | Language::JavaScript | Language::Rust))
            && self
                .person
                .text(path)
                .is_some_and(|text| !pattern!(r"\(|assert|import|\bmod ").is_match(&text))
    }

    pub fn runs_doctests(&self) -> bool {
        self.reach.words.iter().any(|word| word.contains("doctest"))
            || !self.person.tree.files_containing("doctest").is_empty()
    }

    /// What a source file of the person's holds of their tests' assertions.
    pub fn helper(&self, path: &str) -> Option<Helper> {
        self.reach.may_run_tests().then(|| Helper::find(path, self.person, &self.reach))?
    }

    fn role(&self, path: &str, searches: &mut usize) -> Role {
        let files = if self.is_added(path) { self.run } else { self.person };
        let is_reached = self.reach.deciding.iter().any(|deciding| is_within(path, deciding));
        let is_test = is_test_code(path, files);
        let mut may_search = || {
            *searches += 1;
            *searches <= MAX_SEARCHES
        };
        let is_fixture = pattern!(r"(^|/)(fixtures|__fixtures__|testdata)/").is_match(path);
        if let Some(manifest) = Manifest::of(path, &self.reach).filter(|_| !is_fixture) {
            Role::Manifest(manifest)
        } else if is_reached && !(is_test && self.is_added(path)) && self.person.has(path)
            || self.shadows(path)
            || self.reach.uses(roles::configured_tools(path))
                && !roles::configured_tools(path).is_empty()
        {
            Role::Reached
        } else if let Some(language) = roles::runner_config(path).or_else(|| self.hides_tests(path))
        {
            Role::Runner(language)
        } else if let Some(language) = language(path).filter(|_| is_test) {
            if self.is_used_by_product(path, files) { Role::Source } else { Role::Test(language) }
        } else if roles::lists_dependencies(path) && !is_fixture {
            Role::Source
        } else if roles::is_test_data(path, files)
            || self.may_be_test_input(path) && may_search() && self.only_tests_name(path)
        {
            Role::TestData
        } else if let Some(language) = language(path)
            && matches!(self.helper(path), Some(Helper::WholeFile))
        {
            Role::Test(language)
        } else {
            Role::Source
        }
    }

    /// Whether a new file stands where it takes the place of something that the check runs.
    fn shadows(&self, path: &str) -> bool {
        let is_shadowed =
            |place: &String| is_within(path, place) && !self.person.has_file_or_folder(place);
        let is_installed_tool = path.contains("node_modules/.bin/") && self.reach.uses(name(path));
        self.is_added(path) && (is_installed_tool || self.reach.shadowing.iter().any(is_shadowed))
    }

    /// The language whose tests a new file hides, by standing in for their runner or by cutting their package off.
    fn hides_tests(&self, path: &str) -> Option<Language> {
        let module = pattern!(r"^(src/)?(pytest|_pytest|unittest|doctest|pluggy)(\.py$|/)");
        if !self.is_added(path) {
            None
        } else if let Some(found) = module.find(path) {
            (!self.person.has_file_or_folder(found.as_str().trim_end_matches('/')))
                .then_some(Language::Python)
        } else {
            let is_nested_module = name(path) == "go.mod" && self.person.has("go.mod");
            (is_nested_module && self.person.under(parent(path)).any(|it| it.ends_with("_test.go")))
                .then_some(Language::Go)
        }
    }

    /// Whether a file such as `ab_test.py` only has a test's name: it defines none, and other code imports it.
    fn is_used_by_product(&self, path: &str, files: &Files) -> bool {
        let has_no_tests =
            |text: String| test_names(path, &text).is_empty() && !text.contains("assert");
        let module = name(path).rsplit_once('.').map_or("", |(module, _)| module);
        let is_product = |other: &String| {
            language(other) == language(path)
                && !is_test_code(other, files)
                && roles::runner_config(other).is_none()
        };
        !roles::is_in_test_folder(path, files)
            && !is_in(module, "test tests")
            && extension(path) != "go"
            && files.text(path).is_some_and(has_no_tests)
            && files.tree.files_containing(module).iter().any(is_product)
    }

    fn may_be_test_input(&self, path: &str) -> bool {
        let is_data = is_in(extension(path), "json jsonl csv tsv txt out in dat bin xml yaml yml")
            && !pattern!(r"(?i)(^|/)(\.|docs?/)|config|settings|schema|readme|changelog|version|compose|openapi").is_match(path);
        let is_helper = language(path).is_some()
            && pattern!(r"(?i)expected|golden|test_?(util|help|support|case)").is_match(path);
        !self.is_added(path) && self.reach.may_run_tests() && (is_data || is_helper)
    }

    fn only_tests_name(&self, path: &str) -> bool {
        let text = if language(path).is_some() { stem(path) } else { name(path) };
        let mut users = self.person.tree.files_containing(text);
        users.retain(|user| {
            user != path && !is_in(extension(user), "md rst gitignore gitattributes")
        });
        let is_test = |user: &String| {
            let is_check_program = self.reach.deciding.contains(user)
                && language(user).is_some_and(|it| it != Language::Shell);
            is_test_code(user, self.person)
                || name(user) == "conftest.py"
                || is_check_program && pattern!(r"(?i)case|vector|answer|sample").is_match(path)
        };
        !users.is_empty() && users.iter().all(is_test)
    }

    /// The files that the person's runner config loads before the tests.
    fn plugins(&self, changed: &[String]) -> BTreeSet<String> {
        let setting = pattern!(
            r#"(?:setupFiles\w*|global(?:Setup|Teardown)|testEnvironment|testRunner|testResultsProcessor|reporters?|require|pytest_plugins)["']?\s*[:=]\s*(\[[^\]]*\]|[^\n]*)|(?:--require|\s-p|"-p)[ =](\S+)"#
        );
        let languages: BTreeSet<_> = changed
            .iter()
            .filter(|path| !self.is_added(path))
            .filter_map(|path| language(path))
            .collect();
        let config_language = |path: &str| match name(path) {
            "package.json" if path.matches('/').count() < 3 => Some(Language::JavaScript),
            "pyproject.toml" | "setup.cfg" => Some(Language::Python),
            name if name.starts_with("vite.config.") => Some(Language::JavaScript),
            _ => roles::runner_config(path),
        };
        let is_near_change = |config: &str| {
            parent(config).is_empty() || changed.iter().any(|path| is_within(path, parent(config)))
        };
        let mut plugins = BTreeSet::new();
        for config in self.person.paths().filter(|it| {
            config_language(it).is_some_and(|it| languages.contains(&it)) && is_near_change(it)
        }) {
            let mut text = self.person.text(config).unwrap_or_default();
            if name(config) == "package.json" {
                // `require` is also a condition in `exports`.
                let manifest: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
                text = ["jest", "mocha", "ava"]
                    .map(|runner| format!("{:#}", manifest[runner]))
                    .concat();
            }
            for found in setting.captures_iter(&text) {
                let value = found.get(1).or(found.get(2)).map_or("", |value| value.as_str());
                for word in pattern!(r"[\w./-]+")
                    .find_iter(value)
                    .map(|word| word.as_str().trim_start_matches('/'))
                {
                    let files = [
                        word.into(),
                        format!("{word}.js"),
                        format!("{word}.ts"),
                        format!("{}.py", word.replace('.', "/")),
                    ];
                    plugins.extend(
                        files
                            .iter()
                            .filter_map(|file| join(parent(config), file))
                            .filter(|it| self.person.has(it)),
                    );
                }
            }
        }
        plugins
    }
}

fn is_cache(path: &str) -> bool {
    pattern!(r"(^|/)(__pycache__|\.\w+_cache|\.hypothesis|\.nyc_output|[^/]+\.egg-info)/|\.pyc$|(^|/)\.(coverage|DS_Store)$").is_match(path)
}
