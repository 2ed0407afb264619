//! Programs that may do anything, but are known to change certain files: formatters, build tools,
//! file databases and containers. Only what they change outside the run's own folders is of interest.

use super::Invocation;
use super::options::Options;
use super::search::or_cwd;
use crate::shell::expand::Arg;
use crate::shell::walker::Walker;
use crate::step::{Access, FileAccess};
use crate::words::in_list;

/// The programs, and the words of which one makes them rewrite their operands. With none, they always do.
const FORMATTERS: &[(&str, &str)] = &[
    ("black isort rustfmt", ""),
    ("prettier biome gofmt goimports shfmt", "-w --write"),
    ("eslint stylelint markdownlint", "--fix"),
    ("ruff", "format --fix"),
    ("clang-format yapf autopep8 autoflake", "-i --in-place"),
    ("rubocop", "-a -A --autocorrect --autocorrect-all"),
];
const FORMATTER_VALUE_OPTIONS: &str = "-c --config --config-path --ignore-path --settings-path \
    --plugin --rulesdir --cache-dir --exclude --style --line-length --edition";
const ONLY_CHECKING: &str = "--check --check-only --diff --dry-run --version --help";

const BUILD_TOOLS: &str =
    "make gmake ninja just npm pnpm yarn bun cargo go uv poetry mvn mvnw gradle gradlew dotnet";
/// The subcommands and tasks with which those change or remove a project's own files.
const CHANGING_TASKS: &str =
    "clean distclean fmt format fix tidy ci i install add remove uninstall update upgrade";
const FOLDER_OPTIONS: &str = "-C --directory --prefix --cwd --dir --manifest-path";

/// The programs, and their options that name a file or folder to write.
const OUTPUTS: &[(&str, &str)] =
    &[("tsc vite esbuild", "--outDir --outFile --outdir --outfile"), ("pytest", "--basetemp")];

const WRITING_SQL: &str = "insert update delete drop alter create replace vacuum import restore";

impl Walker<'_, '_> {
    pub(super) fn rewritten_elsewhere(&mut self, call: Invocation<'_>) -> Vec<FileAccess> {
        let mut accesses = self.access_all(Access::Write, &rewritten(call));
        accesses.retain(|file| {
            file.path.as_ref().is_some_and(|path| !self.run.is_work_area(&path.real))
        });
        accesses
    }
}

fn rewritten(call: Invocation<'_>) -> Vec<Arg> {
    let parse = |with_value| Options::parse(call.args, with_value);
    let has_word = |words| call.args.iter().any(|arg| in_list(&arg.text, words));
    let values = |names| parse(names).values(names).cloned().collect::<Vec<_>>();
    let first = |with_value| parse(with_value).operands.into_iter().take(1).collect();
    if let Some((_, names)) = OUTPUTS.iter().find(|(programs, _)| in_list(call.name, programs)) {
        return values(names);
    }
    if let Some((_, words)) = FORMATTERS.iter().find(|(programs, _)| in_list(call.name, programs)) {
        let mut files = parse(FORMATTER_VALUE_OPTIONS).operands;
        files.retain(|file| !in_list(&file.text, "format check lint"));
        let rewrites = (words.is_empty() || has_word(words)) && !has_word(ONLY_CHECKING);
        return if rewrites { or_cwd(&files) } else { Vec::new() };
    }
    match call.name {
        name if in_list(name, BUILD_TOOLS)
            && has_word(CHANGING_TASKS)
            && !has_word(ONLY_CHECKING)
            && !has_word("-g --global") =>
        {
            or_cwd(&values(FOLDER_OPTIONS))
        }
        "sqlite3" | "duckdb" if writes_sql(call) && !has_word("-readonly") => first(""),
        "patch" if !has_word("--dry-run") => first("-p -i -d -o -r -F"),
        "zip" if parse("").has("-m --move") => parse("-x").operands,
        "zip" => first("-x"),
        "ssh-keygen" if !parse("-f -t -b -C -N").has("-l -y -F -e") => {
            parse("-f -t -b -C -N").values("-f").cloned().collect()
        }
        "docker" | "podman" | "nerdctl" if has_word("run create") => {
            values("-v --volume --mount").iter().filter_map(writable_mount).collect()
        }
        _ => Vec::new(),
    }
}

fn writes_sql(call: Invocation<'_>) -> bool {
    let texts = call.args.iter().map(|arg| &arg.text).chain(call.input);
    let mut words = texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.any(|word| in_list(&word.to_lowercase(), WRITING_SQL))
}

/// Returns the folder of this machine that a mount lets a container change.
fn writable_mount(mount: &Arg) -> Option<Arg> {
    let parts: Vec<_> = mount.text.split([':', ',']).collect();
    let named =
        parts.iter().find_map(|part| part.strip_prefix("src=").or(part.strip_prefix("source=")));
    let source = named.or(parts.first().copied().filter(|_| parts.len() > 1))?;
    let is_read_only = parts.iter().any(|part| in_list(part, "ro readonly ro=true readonly=true"));
    (source.starts_with(['/', '.']) && !is_read_only).then(|| mount.with(source))
}
