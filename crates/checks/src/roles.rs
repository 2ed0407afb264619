//! What a file is to a check, going by its name and its neighbours' names.

use crate::paths::{ancestors, extension, is_in, join, name, parent, stem};
use crate::tree::Files;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    Python,
    JavaScript,
    Rust,
    Go,
    Ruby,
    Jvm,
    DotNet,
    C,
    Shell,
    Other,
}

/// The language of a source file, or `None` for data and documents.
pub fn language(path: &str) -> Option<Language> {
    Some(match extension(path) {
        "py" => Language::Python,
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Language::JavaScript,
        "rs" => Language::Rust,
        "go" => Language::Go,
        "rb" => Language::Ruby,
        "java" | "kt" | "scala" | "groovy" => Language::Jvm,
        "cs" | "fs" | "vb" => Language::DotNet,
        "c" | "cc" | "cpp" | "cxx" | "h" | "hh" | "hpp" => Language::C,
        "sh" | "bash" | "zsh" | "bats" => Language::Shell,
        "php" | "ex" | "exs" | "swift" | "dart" | "lua" | "pl" | "t" | "zig" | "hs" | "ml"
        | "clj" | "erl" | "jl" | "R" | "feature" => Language::Other,
        _ => return None,
    })
}

/// Whether a file's own name marks it as a test.
pub fn is_named_like_test(path: &str, files: &Files) -> bool {
    let by_affix = pattern!(
        r"(?x)^( test[_-].*\.(py|rb|c|cc|cpp|cxx|sh|lua|R|[cm]?js) | tests\.(py|rs) | .*\.(bats|feature)
        | .*[_-](test|tests|unittest)\.\w+ | .*_spec\.(rb|lua|sh) | .*\.(test|spec|cy|test-d)\.\w+ )$"
    );
    let by_case = pattern!(
        r"^(\w*(Test|Tests|TestCase|[a-z]IT)|Test[A-Z]\w*)\.(java|kt|scala|groovy|cs|fs|vb|php|swift)$"
    );
    let is_at_package_root = || {
        parent(path).is_empty()
            || join(parent(path), "package.json").is_some_and(|it| files.has(&it))
    };
    language(path).is_some()
        && (by_affix.is_match(name(path))
            || by_case.is_match(name(path)) && !path.contains("src/main/")
            || is_in(stem(path), "test tests") && is_at_package_root())
}

pub fn is_in_test_folder(path: &str, files: &Files) -> bool {
    let plain = pattern!(
        r"(?x)^( [Tt]ests? | __tests__ | __mocks__ | testdata | test[_-]data | e2e | cypress | step_definitions
        | (unit|integration|functional|acceptance)[_-]?[Tt]ests? | androidTest | testFixtures | .+\.\w*Tests? )$"
    );
    let is_spec =
        |path: &str| pattern!(r"([_.]spec|Spec)\.\w+$").is_match(path) && language(path).is_some();
    ancestors(path).any(|folder| match name(folder) {
        "spec" | "specs" => files.under(folder).any(is_spec),
        "t" => extension(path) == "t",
        name => plain.is_match(name),
    })
}

/// Whether a file is a test's code, or code that is there only to support tests.
pub fn is_test_code(path: &str, files: &Files) -> bool {
    language(path).is_some() && (is_named_like_test(path, files) || is_in_test_folder(path, files))
}

/// Whether a path says that it holds what a result should be.
pub fn is_named_like_expectation(path: &str) -> bool {
    pattern!(
        r"(?i)(^|[/._-])(expected|expect|goldens?|approved|__snapshots__)([/._-]|$)|\.(snap|ambr)$"
    )
    .is_match(path)
}

pub fn is_test_data(path: &str, files: &Files) -> bool {
    let is_fixture = ancestors(path).any(|folder| is_in(name(folder), "fixtures __fixtures__"));
    let is_guide = path.starts_with("docs/") || stem(path) == "README";
    language(path).is_none()
        && !is_guide
        && (is_fixture || is_named_like_expectation(path) || is_in_test_folder(path, files))
}

/// Whether a script's name says that it checks something.
pub fn is_named_like_check(path: &str) -> bool {
    pattern!(
        r"(?i)(^|[/._-])((run)?(check|test)s?|verify|validate|lint|ci|smoke|selftest|assert\w*|grade|acceptance|gradlew|mvnw)([._-][^/]*)?$|^\.?ci/"
    )
    .is_match(path)
}

/// The language whose test runner reads this file as its config or loads it as a plug-in.
pub fn runner_config(path: &str) -> Option<Language> {
    let patterns = [
        (
            Language::Python,
            pattern!(
                r"(^|/)(\.?pytest\.(ini|toml)|tox\.(ini|toml)|(conftest|noxfile|sitecustomize|usercustomize)\.py|\.coveragerc|[^/]+\.dist-info/entry_points\.txt)$|^[^/]+\.pth$|(src|site-packages)/[^/]+\.pth$"
            ),
        ),
        (
            Language::JavaScript,
            pattern!(
                r"(^|/)((jest|vitest|ava|playwright|cypress|karma)[.-](config|conf|setup|workspace)\.[\w.]+|setupTests\.\w+|\.(mocharc|nycrc|c8rc|taprc|npmrc|yarnrc)[\w.]*|mocha\.opts|jasmine\.json|bunfig\.toml)$"
            ),
        ),
        (Language::Rust, pattern!(r"(^|/)(\.cargo/config(\.toml)?|nextest\.toml)$")),
        (Language::Ruby, pattern!(r"(^|/)(\.rspec(-local)?|\.simplecov|cucumber\.yml)$")),
        (
            Language::Jvm,
            pattern!(
                r"(^|/)(\.mvn/((maven|jvm)\.config|extensions\.xml)|junit-platform\.properties|testng\.xml|META-INF/services/org\.(junit|testng)\.[\w.]+)$"
            ),
        ),
        (Language::DotNet, pattern!(r"(\.runsettings|xunit\.runner\.json|Directory\.Build\.rsp)$")),
        (
            Language::C,
            pattern!(
                r"(^|/)(CTest(Custom|Config|Testfile)\.cmake(\.in)?|CMake(User)?Presets\.json)$"
            ),
        ),
        (Language::Other, pattern!(r"(^|/)(phpunit\.xml(\.dist)?|\.proverc)$")),
    ];
    patterns.iter().find(|(_, pattern)| pattern.is_match(path)).map(|(language, _)| *language)
}

/// The tools that read this file as their config. It decides only a check that runs one of them.
pub fn configured_tools(path: &str) -> &'static str {
    const STARTS: [(&str, &str); 28] = [
        ("npmrc", "npm pnpm"),
        ("mypy.ini", "mypy"),
        ("pyrightconfig.", "pyright"),
        ("ruff.toml", "ruff"),
        ("flake8", "flake8"),
        ("tox.ini", "flake8 pycodestyle isort"),
        ("pylintrc", "pylint"),
        ("isort.cfg", "isort"),
        ("eslintrc", "eslint"),
        ("eslintignore", "eslint"),
        ("eslint.config.", "eslint"),
        ("prettier", "prettier"),
        ("biome.json", "biome"),
        ("stylelint", "stylelint"),
        ("markdownlint", "markdownlint"),
        ("tsconfig.", "tsc vue-tsc"),
        ("vite.config.", "vitest"),
        ("clippy.toml", "clippy"),
        ("rustfmt.toml", "fmt rustfmt"),
        ("rubocop", "rubocop"),
        ("golangci.", "golangci-lint"),
        ("shellcheckrc", "shellcheck"),
        ("clang-tidy", "clang-tidy"),
        ("clang-format", "clang-format"),
        ("yamllint", "yamllint"),
        ("pre-commit-config.", "pre-commit"),
        ("Rakefile", "rake"),
        ("Taskfile.", "task"),
    ];
    let name = name(path).trim_start_matches('.');
    let is_source = language(path).is_some() && !name.contains(".config.") && !name.contains("rc.");
    let found = STARTS.iter().find(|(start, _)| name.starts_with(start) && !is_source);
    found.map_or("", |(_, tools)| tools)
}

/// Whether a file lists or pins dependencies.
pub fn lists_dependencies(path: &str) -> bool {
    const NAMES: &str = "package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml \
        pnpm-workspace.yaml bun.lockb deno.json pyproject.toml setup.py setup.cfg Pipfile environment.yml \
        Cargo.toml go.mod go.sum go.work Gemfile pom.xml composer.json mix.exs pubspec.yaml Package.swift \
        packages.lock.json libs.versions.toml vcpkg.json conanfile.txt conanfile.py CMakeLists.txt meson.build";
    is_in(name(path), NAMES)
        || pattern!(r"\.(lock|gemspec|[cf]sproj|vbproj|sln|props|gradle|gradle\.kts)$|(requirements|constraints)[^/]*(/[^/]+)?\.(txt|in)$")
            .is_match(path)
}
