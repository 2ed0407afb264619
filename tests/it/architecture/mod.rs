//! The rules of `docs/architecture.md`, checked against the source.

mod confinement;
mod imports;

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(path: impl AsRef<Path>) -> String {
    let path = repository().join(path);
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let listed = fs::read_dir(repository().join(folder)).unwrap();
    let mut paths: Vec<_> = listed.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

#[test]
fn every_crate_is_in_the_table_and_depends_only_on_those_above_it() {
    let page = read("docs/architecture.md");
    let table = page.lines().skip_while(|line| !line.starts_with("| Crate |")).skip(2);
    let order: Vec<&str> =
        table.map_while(|row| row.strip_prefix("| `")?.split('`').next()).collect();
    let mut listed: Vec<_> =
        order.iter().map(|name| repository().join("crates").join(name)).collect();
    listed.sort();
    assert_eq!(listed, entries("crates"));

    let dependency = Regex::new(r"\bbaton-(\w+)").unwrap();
    for (position, name) in order.iter().enumerate() {
        let manifest = read(format!("crates/{name}/Cargo.toml"));
        let is_for_product = |section: &&str| {
            let title = section.lines().next().unwrap_or_default();
            title.contains("dependencies") && !title.contains("dev-dependencies")
        };
        for section in manifest.split("\n[").filter(is_for_product) {
            for found in dependency.captures_iter(section) {
                let used = &found[1];
                assert!(
                    order[..position].contains(&used),
                    "{name} depends on {used}, which is not above it"
                );
            }
        }
    }
}
