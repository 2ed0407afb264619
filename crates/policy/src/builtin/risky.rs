//! The commands that reach beyond the machine or above the user.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::{BuiltIn, UNREADABLE, ask};
use crate::step::{HOLE, among, base_name};

const PUSH: BuiltIn = ask("builtin:push", "a push changes a remote repository");
const MERGE: BuiltIn = ask("builtin:merge", "it merges a pull request");
const PUBLISH: BuiltIn = ask("builtin:publish", "it publishes a package or a release");
const DEPLOY: BuiltIn = ask("builtin:deploy", "it deploys");
const CLOUD: BuiltIn = ask("builtin:cloud", "it can change a cloud service or another machine");
const DATABASE: BuiltIn = ask("builtin:database", "it can change a database");
const SUDO: BuiltIn = ask("builtin:sudo", "it runs as another user");
const SHARED: BuiltIn =
    ask("builtin:shared-git", "it can drop stashes, branches or worktrees that are not the run's");
const UNKNOWN_VERB: BuiltIn = ask(UNREADABLE, "its subcommand is only known when it runs");

#[derive(Clone, Copy)]
enum When {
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
    /// No operand is a verb that only reads.
    NotReading,
    /// It is given anything but queries that only read.
    NotQuerying,
    /// It makes an HTTP request that is no GET.
    Posting,
    /// An operand is on another machine.
    Remote,
}

use When::{Always, Any, Flagged, NotQuerying, NotReading, Pair, Posting, Remote, Target, Verb};

const RUNNERS: &str = "npm pnpm yarn bun make gmake just task rake gradle gradlew mvn mvnw sbt";

#[rustfmt::skip]
const TABLE: &[(&str, When, BuiltIn)] = &[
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
    ("gh glab", Posting, CLOUD),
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

static BY_PROGRAM: LazyLock<HashMap<&str, Vec<(When, BuiltIn)>>> = LazyLock::new(|| {
    let mut map: HashMap<_, Vec<_>> = HashMap::new();
    for &(programs, when, rule) in TABLE {
        programs.split(' ').for_each(|program| map.entry(program).or_default().push((when, rule)));
    }
    map
});

const READING: &str = "get list ls describe show logs log status version help whoami top explain \
    diff view inspect template lint synth validate build dev cat head wait search history \
    current-context cluster-info api-resources kustomize can-i --version --help";
const CHANGING: &str = "create delete rm remove apply deploy update set put patch exec run install \
    upgrade uninstall destroy cp mv sync scale restart edit";
/// Options whose value would else be taken for a subcommand.
const VALUED: &str = "-R --repo -C --prefix --cwd --dir --directory -w --workspace -F --filter \
    --registry --config --manifest-path --color -Z --context -H --host -n --namespace --profile";

/// The built-in rule that asks first about a command, if there is one.
pub(super) fn rule(words: &[String]) -> Option<BuiltIn> {
    let (program, args) = words.split_first()?;
    if matches!(args, [only] if among(only, "--version --help")) {
        return None;
    }
    let deploys = program.split(['.', '-', '_']).next() == Some("deploy");
    listed(program, args).or(deploys.then_some(DEPLOY))
}

/// The rules for the commands that stand somewhere among the tokens of unread text.
pub(super) fn rules_within(tokens: &[String]) -> Vec<BuiltIn> {
    let mut rules = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let args = &tokens[index + 1..tokens.len().min(index + 7)];
        rules.extend(listed(base_name(token), args).filter(|rule| !rules.contains(rule)));
    }
    rules
}

fn listed(program: &str, args: &[String]) -> Option<BuiltIn> {
    let entries = BY_PROGRAM.get(program)?;
    let args: Vec<String> = args
        .iter()
        .map(|arg| if arg.starts_with('-') { arg.clone() } else { arg.to_lowercase() })
        .collect();
    let after_valued = |index: usize| index > 0 && among(&args[index - 1], VALUED);
    let operands: Vec<&str> = (args.iter().enumerate())
        .filter(|(index, arg)| {
            (!arg.starts_with(['-', '+']) || *arg == "--push") && !after_valued(*index)
        })
        .map(|(_, arg)| arg.as_str())
        .collect();
    let has = |operands: &[&str], list| operands.iter().any(|operand| among(operand, list));
    let (verb, later) = operands.split_at(operands.len().min(1));
    let holds = |when: When| match when {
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
            let decisive = verbs.find(|verb| among(verb, READING) || among(verb, CHANGING));
            !decisive.map_or_else(|| has(&operands, READING), |verb| among(verb, READING))
        }
        Remote => operands.last().is_some_and(|target| target.contains(':')),
        NotQuerying => !only_queries(&args),
        Posting => has(verb, "api") && posts(&args),
    };
    let unknown = verb.iter().any(|verb| verb.contains(HOLE))
        || entries.iter().any(|(when, _)| {
            matches!(when, Pair(first, _) if has(verb, first))
                && later.first().is_some_and(|next| next.starts_with(HOLE))
        });
    let found = entries.iter().find(|(when, _)| holds(*when)).map(|(_, rule)| *rule);
    found.or(unknown.then_some(UNKNOWN_VERB))
}

fn only_queries(args: &[String]) -> bool {
    const READS: &str =
        "select show describe explain find countdocuments ping get keys scan info ttl hgetall";
    const WRITES: &str = "insert update delete drop alter create truncate grant revoke copy call into \
        set del flushall flushdb remove insertone insertmany updateone updatemany deleteone deletemany";
    let words =
        || args.iter().flat_map(|arg| arg.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let describes = args.iter().any(|arg| arg.starts_with("\\d") || among(arg, "-l --list \\l"));
    (describes || words().any(|word| among(word, READS)))
        && !words().any(|word| among(word, WRITES))
        && !args.iter().any(|arg| among(arg, "-f --file"))
}

fn posts(args: &[String]) -> bool {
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
        None => args.iter().any(|arg| among(arg, "-f -F --field --raw-field --input")),
    }
}
