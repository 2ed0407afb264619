//! `workflows/NAME.md`: YAML front matter and a prompt.
