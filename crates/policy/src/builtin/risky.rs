//! The commands that ask first because they affect other machines or run as another user.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::rule::{BuiltInRule, UNREADABLE, ask};
use crate::words::{UNKNOWN, base_name, in_list};

const PUSH: BuiltInRule = ask("builtin:push", "a push changes a remote repository");
const MERGE: BuiltInRule = ask("builtin:merge", "it merges a pull request");
const PUBLISH: BuiltInRule = ask("builtin:publish", "it publishes a package or a release");
const DEPLOY: BuiltInRule = ask("builtin:deploy", "it deploys");
const CLOUD: BuiltInRule = ask("builtin:cloud", "it can change a cloud service or another machine");
const DATABASE: BuiltInRule = ask("builtin:database", "it can change a database");
const SUDO: BuiltInRule = ask("builtin:sudo", "it runs as another user");
const SHARED: BuiltInRule =
    ask("builtin:shared-git", "it can drop stashes, branches or worktrees that are not the run's");
const UNKNOWN_VERB: BuiltInRule = ask(UNREADABLE, "its subcommand is only known when it runs");

#[derive(Clone, Copy)]
enum Condition {
    Always,
    /// The subcommand is one of these.
    Verb(&'static str),
    /// The subcommand is one of the first list, and a later operand one of the second.
    Pair(&'static str, &'static str),
    /// The subcommand is one of the first list, and an option one of the second.
    Flagged(&'static str, &'static str),
    /// Some operand is one of these.
    Any(&'static str),
    /// An operand is a script or target with one of these in its name.
    Target(&'static str),
    /// The subcommand is not one that is known only to read.
    NotReading,
    /// The arguments are anything but read-only queries.
    NotQuerying,
    /// The command makes an HTTP request other than a GET.
    HttpWrite,
    /// An operand is on another machine.
    Remote,
}

use Condition::{
    Always, Any, Flagged, HttpWrite, NotQuerying, NotReading, Pair, Remote, Target, Verb,
};

const RUNNERS: &str = "npm pnpm yarn bun make gmake just task rake gradle gradlew mvn mvnw sbt";

#[rustfmt::skip]
const TABLE: &[(&str, Condition, BuiltInRule)] = &[
    ("sudo sudoedit doas su pkexec run0", Always, SUDO),
    ("git hg", Verb("push send-pack http-push send-email"), PUSH),
    ("git", Pair("subtree lfs svn", "push dcommit"), PUSH),
    ("git", Verb("update-ref filter-branch filter-repo"), SHARED),
    ("git", Pair("stash worktree remote reflog", "drop clear remove rm prune set-url expire"), SHARED),
    ("git", Flagged("branch tag", "-D -f -M --force"), SHARED),
    ("git", Flagged("tag", "-d --delete"), SHARED),
    ("jj", Pair("git", "push"), PUSH),
    ("gh glab hub", Pair("pr mr", "merge accept"), MERGE),
    ("gh glab", Pair("release", "create upload edit delete"), PUBLISH),
    ("gh glab", Pair("repo secret variable workflow", "create delete edit archive rename sync set run"), CLOUD),
    ("gh glab", HttpWrite, CLOUD),
    ("npm pnpm yarn bun deno lerna changeset jsr", Verb("publish unpublish deprecate"), PUBLISH),
    ("yarn pnpm", Pair("npm workspace workspaces recursive", "publish"), PUBLISH),
    ("cargo", Verb("publish yank release"), PUBLISH),
    ("uv poetry hatch flit pdm maturin twine vsce ovsx cabal stack", Verb("publish upload"), PUBLISH),
    ("gem nuget dotnet pod dart flutter mix helm", Any("push yank hex.publish"), PUBLISH),
    ("dart flutter", Pair("pub", "publish"), PUBLISH),
    ("docker podman buildah", Verb("push"), PUBLISH),
    ("docker podman", Pair("image compose manifest buildx build", "push --push"), PUBLISH),
    ("semantic-release release-it", Always, PUBLISH),
    ("goreleaser", Verb("release"), PUBLISH),
    (RUNNERS, Target("publish"), PUBLISH),
    (RUNNERS, Target("deploy"), DEPLOY),
    ("vercel netlify fly flyctl wrangler firebase serverless sls cdk sam railway kamal cap eb heroku", NotReading, DEPLOY),
    ("terraform tofu terragrunt pulumi", Any("apply destroy import up taint force-unlock rm mv push"), CLOUD),
    ("aws gcloud gsutil bq az doctl kubectl oc helm eksctl", NotReading, CLOUD),
    ("rsync", Remote, CLOUD),
    ("ansible ansible-playbook ssh scp sftp", Always, CLOUD),
    ("psql mysql mariadb mongo mongosh redis-cli valkey-cli sqlcmd cqlsh clickhouse-client", NotQuerying, DATABASE),
    ("dropdb createdb dropuser createuser pg_restore mysqladmin mongorestore mongoimport", Always, DATABASE),
    ("prisma supabase drizzle-kit", Any("push deploy reset execute"), DATABASE),
    ("flyway liquibase alembic dbmate sqlx diesel", Any("migrate clean update upgrade downgrade up down drop reset run revert"), DATABASE),
    ("rails rake", Any("db:drop db:reset db:migrate db:rollback"), DATABASE),
];

static BY_PROGRAM: LazyLock<HashMap<&str, Vec<(Condition, BuiltInRule)>>> = LazyLock::new(|| {
    let mut map: HashMap<_, Vec<_>> = HashMap::new();
    for &(programs, condition, rule) in TABLE {
        programs
            .split(' ')
            .for_each(|program| map.entry(program).or_default().push((condition, rule)));
    }
    map
});

const READING: &str = "get list ls describe show logs log status version help whoami top explain \
    diff view inspect template lint synth validate build dev cat head wait search history \
    current-context cluster-info api-resources kustomize can-i --version --help";
const CHANGING: &str = "create delete rm remove apply deploy update set put patch exec run install \
    upgrade uninstall destroy cp mv sync scale restart edit";
/// Options that take a value, which must not be mistaken for a subcommand.
const VALUE_OPTIONS: &str = "-R --repo -C --prefix --cwd --dir --directory -w --workspace -F --filter \
    --registry --config --manifest-path --color -Z --context -H --host -n --namespace --profile";

/// Returns the built-in rule that makes a command ask first, if there is one.
pub(super) fn rule(words: &[String]) -> Option<BuiltInRule> {
    let (program, args) = words.split_first()?;
    if matches!(args, [only] if in_list(only, "--version --help")) {
        return None;
    }
    let deploys = program.split(['.', '-', '_']).next() == Some("deploy");
    table_rule(program, args).or(deploys.then_some(DEPLOY))
}

/// Returns the rules for any commands found among the tokens of text that can't be analysed.
pub(super) fn rules_within(tokens: &[String]) -> Vec<BuiltInRule> {
    let mut rules = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let args = &tokens[index + 1..tokens.len().min(index + 7)];
        rules.extend(table_rule(base_name(token), args).filter(|rule| !rules.contains(rule)));
    }
    rules
}

fn table_rule(program: &str, args: &[String]) -> Option<BuiltInRule> {
    let entries = BY_PROGRAM.get(program)?;
    let args: Vec<String> = args
        .iter()
        .map(|arg| if arg.starts_with('-') { arg.clone() } else { arg.to_lowercase() })
        .collect();
    let is_option_value = |index: usize| index > 0 && in_list(&args[index - 1], VALUE_OPTIONS);
    let operands: Vec<&str> = (args.iter().enumerate())
        .filter(|(index, arg)| {
            (!arg.starts_with(['-', '+']) || *arg == "--push") && !is_option_value(*index)
        })
        .map(|(_, arg)| arg.as_str())
        .collect();
    let has = |operands: &[&str], list| operands.iter().any(|operand| in_list(operand, list));
    let (verb, later) = operands.split_at(operands.len().min(1));
    let matches = |condition: Condition| match condition {
        Always => true,
        Verb(verbs) => has(verb, verbs),
        Pair(first, second) => has(verb, first) && has(later, second),
        Flagged(verbs, options) => {
            has(verb, verbs)
                && args.iter().any(|arg| options.split(' ').any(|option| option == arg))
        }
        Any(verbs) => has(&operands, verbs),
        Target(name) => {
            !has(verb, "install add i remove test view info why")
                && operands
                    .iter()
                    .any(|operand| operand.split([':', '-', '_']).any(|part| part == name))
        }
        NotReading => {
            let mut verbs =
                operands.iter().map(|operand| operand.split(['-', ':']).next().unwrap_or(operand));
            let decisive = verbs.find(|verb| in_list(verb, READING) || in_list(verb, CHANGING));
            !decisive.map_or_else(|| has(&operands, READING), |verb| in_list(verb, READING))
        }
        Remote => operands.last().is_some_and(|target| target.contains(':')),
        NotQuerying => !only_queries(&args),
        HttpWrite => has(verb, "api") && is_http_write(&args),
    };
    let unknown = verb.iter().any(|verb| verb.contains(UNKNOWN))
        || entries.iter().any(|(condition, _)| {
            matches!(condition, Pair(first, _) if has(verb, first))
                && later.first().is_some_and(|next| next.starts_with(UNKNOWN))
        });
    let found = entries.iter().find(|(condition, _)| matches(*condition)).map(|(_, rule)| *rule);
    found.or(unknown.then_some(UNKNOWN_VERB))
}

fn only_queries(args: &[String]) -> bool {
    const READS: &str =
        "select show describe explain find countdocuments ping get keys scan info ttl hgetall";
    const WRITES: &str = "insert update delete drop alter create truncate grant revoke copy call into \
        set del flushall flushdb remove insertone insertmany updateone updatemany deleteone deletemany";
    let words =
        || args.iter().flat_map(|arg| arg.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let describes = args.iter().any(|arg| arg.starts_with("\\d") || in_list(arg, "-l --list \\l"));
    (describes || words().any(|word| in_list(word, READS)))
        && !words().any(|word| in_list(word, WRITES))
        && !args.iter().any(|arg| in_list(arg, "-f --file"))
}

fn is_http_write(args: &[String]) -> bool {
    let method = args.iter().enumerate().find_map(|(index, arg)| {
        let attached =
            arg.strip_prefix("-X").or(arg.strip_prefix("--method"))?.trim_start_matches('=');
        if attached.is_empty() { args.get(index + 1).map(String::as_str) } else { Some(attached) }
    });
    match method {
        Some(method) => !method.eq_ignore_ascii_case("get"),
        None if args.iter().any(|arg| arg == "graphql") => {
            args.iter().any(|arg| arg.contains("mutation"))
        }
        None => args.iter().any(|arg| in_list(arg, "-f -F --field --raw-field --input")),
    }
}
