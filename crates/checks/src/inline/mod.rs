//! Tests that live inside source files.

/// The text of `rest_from` with the inline tests of `tests_from`, or `None` if neither has any.
pub fn splice(_path: &str, _tests_from: &str, _rest_from: &str) -> Option<String> {
    None
}

/// The names of a file's inline tests.
pub fn test_names(_path: &str, _text: &str) -> Vec<String> {
    Vec::new()
}
