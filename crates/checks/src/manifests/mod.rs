//! Files that hold both dependencies and test settings: the run's, with the person's settings.

mod cmake;
mod package_json;
mod regions;
mod toml;

use crate::build_inputs::BuildInputs;
use crate::make;
use crate::paths::{extension, name};
use crate::reach::Reach;
use crate::roles::Language;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manifest {
    PackageJson,
    Pyproject,
    SetupCfg,
    Cargo,
    Maven,
    Gradle,
    MsBuild,
    CMake,
    Make,
}

impl Manifest {
    pub fn of(path: &str, reach: &Reach) -> Option<Self> {
        Some(match (name(path), extension(path)) {
            _ if reach.makefiles.contains_key(path) => Self::Make,
            ("package.json", _) => Self::PackageJson,
            ("pyproject.toml", _) => Self::Pyproject,
            ("setup.cfg", _) => Self::SetupCfg,
            ("Cargo.toml", _) => Self::Cargo,
            ("pom.xml", _) => Self::Maven,
            ("build.gradle.kts" | "settings.gradle.kts", _) | (_, "gradle") => Self::Gradle,
            (_, "csproj" | "fsproj" | "vbproj" | "props" | "targets" | "sln" | "slnx") => {
                Self::MsBuild
            }
            ("CMakeLists.txt", _) => Self::CMake,
            _ => return None,
        })
    }

    /// The language of the tests that it sets up, unless it serves any language.
    pub fn language(self) -> Option<Language> {
        match self {
            Self::PackageJson => Some(Language::JavaScript),
            Self::Pyproject | Self::SetupCfg => Some(Language::Python),
            Self::Cargo => Some(Language::Rust),
            Self::Maven | Self::Gradle => Some(Language::Jvm),
            Self::MsBuild => Some(Language::DotNet),
            Self::CMake => Some(Language::C),
            Self::Make => None,
        }
    }

    /// The merged text, which is the run's own if no deciding part changed, or `None` if the two
    /// can't be merged. Test settings are left as the run has them unless `has_tests`.
    pub fn merge(
        self,
        path: &str,
        [person, run]: [&str; 2],
        reach: &Reach,
        has_tests: bool,
        inputs: &BuildInputs,
    ) -> Option<String> {
        match self {
            Self::Make => Some(make::merge(path, person, run, reach.makefiles.get(path)?, inputs)),
            Self::PackageJson => package_json::merge(path, person, run, reach, has_tests),
            Self::Pyproject => toml::merge_pyproject(person, run, reach, has_tests),
            Self::SetupCfg => regions::merge_setup_cfg(person, run, reach, has_tests),
            Self::Cargo if !person.is_empty() => toml::merge_cargo(person, run, reach, has_tests),
            Self::CMake if !person.is_empty() && (has_tests || person.contains("add_test")) => {
                cmake::merge(person, run, inputs)
            }
            Self::Maven if !person.is_empty() && has_tests => regions::merge_maven(person, run),
            Self::Gradle if has_tests => regions::merge_gradle(person, run),
            Self::MsBuild if has_tests => regions::merge_msbuild(person, run),
            _ => Some(run.to_owned()),
        }
    }
}
