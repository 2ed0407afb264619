//! Merges the manifests whose deciding parts are found by pattern: INI, XML and Gradle.

use std::ops::Range;

use regex::Regex;

use crate::reach::Reach;

type Regions = Vec<Range<usize>>;

pub fn merge_setup_cfg(person: &str, run: &str, reach: &Reach, has_tests: bool) -> Option<String> {
    let decides = |section: &str| {
        let title = section[1..].split([']', '-', '.']).next().unwrap_or_default();
        let is_for_tests = pattern!(r"^(tool:pytest|pytest|coverage:|tox:|testenv)")
            .is_match(title)
            || section.contains("pytest11");
        has_tests && is_for_tests
            || pattern!(r"^(flake8|mypy|isort|pylint|pycodestyle)$").is_match(title)
                && reach.uses(title)
    };
    restore(person, run, |text| {
        let sections = pattern!(r"(?m)^\[.*\n?(?:[^\[\n].*\n?|\n)*").find_iter(text);
        sections
            .filter(|section| decides(section.as_str()))
            .map(|section| section.range())
            .collect()
    })
}

pub fn merge_maven(person: &str, run: &str) -> Option<String> {
    let plugins = |text: &str| {
        let all = pattern!(r"(?s)<plugin>.*?</plugin>").find_iter(text);
        let test_plugin = pattern!(r"surefire|failsafe|jacoco|<testExcludes>|default-test");
        all.filter(|plugin| test_plugin.is_match(plugin.as_str()))
            .map(|plugin| plugin.range())
            .collect()
    };
    let settings = pattern!(
        r"<(skipTests|skipITs|maven\.test\.[\w.]+|surefire\.[\w.]+|test|testFailureIgnore|groups|excludedGroups|testSourceDirectory|argLine)>[^<]*</[\w.]+>|<packaging>pom</packaging>"
    );
    keeps(person, run, pattern!(r"<module>[^<]*|<artifactId>(junit|testng)[\w-]*"))?;
    restore(person, &restore(person, run, plugins)?, |text| matches(settings, text))
}

pub fn merge_msbuild(person: &str, run: &str) -> Option<String> {
    let settings = pattern!(
        r#"(?s)<(IsTestProject|VSTest\w+|RunSettingsFilePath|EnableDefault(Compile)?Items|DefaultItemExcludes)\b[^>]*>[^<]*</\w+>|<Compile\s+Remove=[^>]*/>|<Target\s+Name="VSTest"[^>]*?(/>|>.*?</Target>)"#
    );
    keeps(
        person,
        run,
        pattern!(
            r#"[\w.]+Tests?\.[a-z]+proj"|Microsoft\.NET\.Test\.Sdk|xunit\.runner|TestAdapter"#
        ),
    )?;
    restore(person, run, |text| matches(settings, text))
}

pub fn merge_gradle(person: &str, run: &str) -> Option<String> {
    let start = pattern!(
        r#"(?m)^[ \t]*((tasks\.|sourceSets\.)?(test|check|testing)\s*[{.]|tasks(\.\w+)?\s*[<(\[][^\n{]*\b[tT]est\b|gradle\.(startParameter|taskGraph))"#
    );
    keeps(person, run, pattern!(r#"(?m)^\s*include\b[^,\n)]*"#))?;
    restore(person, run, |text| {
        let mut regions = Regions::new();
        for found in start.find_iter(text) {
            if regions.last().is_none_or(|last| last.end <= found.start()) {
                regions.push(found.start()..statement_end(text, found.start()));
            }
        }
        regions
    })
}

/// The end of the line at which a statement's braces are closed.
fn statement_end(text: &str, start: usize) -> usize {
    let mut depth = 0;
    let end = text[start..].find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth < 0 || depth == 0 && c == '\n'
    });
    end.map_or(text.len(), |end| start + end)
}

fn matches(pattern: &Regex, text: &str) -> Regions {
    pattern.find_iter(text).map(|found| found.range()).collect()
}

/// Succeeds if the run's text still has all that the pattern finds in the person's.
fn keeps(person: &str, run: &str, pattern: &Regex) -> Option<()> {
    let run = pattern!(r"(?s)<!--.*?-->|(?m:^\s*//[^\n]*)").replace_all(run, "");
    pattern.find_iter(person).all(|found| run.contains(found.as_str().trim())).then_some(())
}

/// Puts the person's regions in the places of the run's, or fails if the run has fewer.
fn restore(person: &str, run: &str, find: impl Fn(&str) -> Regions) -> Option<String> {
    let mut theirs = find(person).into_iter().map(|region| &person[region]);
    let (mut merged, mut copied) = (String::new(), 0);
    for region in find(run) {
        let (own, wanted) = (&run[region.clone()], theirs.next().unwrap_or_default());
        merged += &run[copied..region.start];
        if own.split_whitespace().eq(wanted.split_whitespace()) {
            merged += own;
        } else {
            merged += wanted;
            merged += if own.ends_with('\n') && !wanted.ends_with('\n') { "\n" } else { "" };
        }
        copied = region.end;
    }
    theirs.next().is_none().then(|| merged + &run[copied..])
}
