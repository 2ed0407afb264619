//! What an ignored file or folder is, going by its name.

use crate::paths::{extension, is_in, name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IgnoredKind {
    Cache,
    BuildOutput,
    Dependencies,
    /// Anything else, which may be the only copy of somebody's work.
    Other,
}

const CACHE_FOLDERS: &str = "__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox \
    .cache .gradle .nyc_output .turbo .parcel-cache .vite .ipynb_checkpoints .benchmarks .pytype \
    .sass-cache .ccache htmlcov coverage TestResults test-results playwright-report";
const CACHE_FILES: &str = ".coverage .DS_Store Thumbs.db .eslintcache .rspec_status coverage.xml \
    coverage.out lcov.info junit.xml .phpunit.result.cache";
const BUILD_FOLDERS: &str = "build dist target out obj _build .build .next .nuxt .svelte-kit \
    CMakeFiles zig-out .zig-cache dist-newstyle .stack-work DerivedData";
const BUILD_FILES: &str =
    "a.out CMakeCache.txt cmake_install.cmake CTestTestfile.cmake compile_commands.json";
const DEPENDENCY_FOLDERS: &str = "node_modules .venv venv vendor Pods bower_components .bundle .yarn \
    .pnpm-store __pypackages__ .eggs site-packages .pixi .dart_tool .terraform";

/// Classifies a path by its outermost part that is known. A folder's path ends in `/`.
pub fn ignored_kind(path: &str) -> IgnoredKind {
    let folders = path.rsplit_once('/').map_or("", |(folders, _)| folders);
    let is_dotnet_output = pattern!(r"(^|/)bin/(Debug|Release)/").is_match(path);
    folders
        .split('/')
        .find_map(folder_kind)
        .or(is_dotnet_output.then_some(IgnoredKind::BuildOutput))
        .unwrap_or_else(|| file_kind(name(path)))
}

fn folder_kind(folder: &str) -> Option<IgnoredKind> {
    if is_in(folder, CACHE_FOLDERS) || folder.ends_with(".egg-info") {
        Some(IgnoredKind::Cache)
    } else if is_in(folder, BUILD_FOLDERS) || folder.starts_with("cmake-build-") {
        Some(IgnoredKind::BuildOutput)
    } else {
        is_in(folder, DEPENDENCY_FOLDERS).then_some(IgnoredKind::Dependencies)
    }
}

fn file_kind(name: &str) -> IgnoredKind {
    let extension = extension(name);
    if is_in(name, CACHE_FILES)
        || name.starts_with(".coverage.")
        || is_in(extension, "pyc pyo log swp egg-info tsbuildinfo gcda gcno profraw")
    {
        IgnoredKind::Cache
    } else if is_in(name, BUILD_FILES)
        || is_in(extension, "o so a obj dylib dll exe class pyd rlib pdb gch beam")
    {
        IgnoredKind::BuildOutput
    } else {
        IgnoredKind::Other
    }
}
