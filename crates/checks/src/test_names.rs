//! The names of the tests that a file defines.

use crate::inline;
use crate::roles::{Language, language};

pub fn test_names(path: &str, text: &str) -> Vec<String> {
    let pattern = match language(path) {
        Some(Language::Python) => pattern!(r"(?m)^\s*(?:async\s+)?def\s+(test\w*)"),
        Some(Language::JavaScript) => pattern!(
            r#"(?m)(?:^|[^.\w]|Deno\.)(?:it|test|specify)(?:\.(?:only|concurrent|serial|each\([^\n]*?\)))?\s*\(\s*(?:'([^'\n]+)'|"([^"\n]+)"|`([^`\n]+)`)"#
        ),
        Some(Language::Go) => {
            pattern!(r"(?m)^func\s+((?:Test|Example|Fuzz)\w*)\((?:\)|\w+\s+\*testing\.[TF])")
        }
        Some(Language::Ruby) => pattern!(
            r#"(?m)^\s*(?:def\s+(test_\w+)|(?:it|test|specify|scenario)[\s(]+(?:'([^'\n]+)'|"([^"\n]+)"))"#
        ),
        Some(Language::Jvm) => pattern!(
            r"(?s)@(?:Test|ParameterizedTest|RepeatedTest)\b.*?\b(?:void|fun|def)\s+(?:(\w+)|`([^`]+)`)"
        ),
        Some(Language::DotNet) => {
            pattern!(r"(?s)\[(?:Fact|Theory|Test|TestCase|TestMethod)\b.*?\b(?:void|Task)\s+(\w+)")
        }
        Some(Language::C) => pattern!(
            r#"(?m)^\s*(?:TEST(?:_[FP])?\(\s*(\w+)\s*,\s*(\w+)|(?:TEST_CASE|SCENARIO)\(\s*"([^"]+)"|(?:static\s+)?(?:void|int)\s+(test_\w+)\s*\([^;\n]*(?:\{|$))"#
        ),
        Some(Language::Shell | Language::Other) => pattern!(
            r#"(?m)^\s*(?:@?test[\s(]+["']([^"'\n]+)|(?:public\s+)?(?:function|func)\s+(test\w+)|(test_\w+)\s*\(\)|Scenario:\s*(.+))"#
        ),
        Some(Language::Rust) => return inline::test_names(path, text),
        None => return Vec::new(),
    };
    let name = |found: regex::Captures| {
        found.iter().skip(1).flatten().map(|part| part.as_str()).collect::<Vec<_>>().join(".")
    };
    pattern.captures_iter(text).map(name).collect()
}
