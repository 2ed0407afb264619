//! A command's operands and options, read without knowing all of its program's grammar.

use crate::words::{UNKNOWN, in_list};

/// How many operands can belong to a subcommand, counting options' values among them.
const MAX_DEPTH: usize = 12;

/// Options that take a value in every program that has them before a subcommand.
const COMMON_VALUE_OPTIONS: &str = "--repo --prefix --cwd --dir --directory --workspace --filter \
    --registry --config --manifest-path --context --host --namespace --profile --project --region \
    --app --name --env-file --project-name --scope --output --format";

/// Options that take no value in any program.
const COMMON_FLAGS: &str = "-q --quiet -v --verbose --silent --locked --offline --frozen -y --yes";

/// A program, or a program and its subcommand, and its own options that take a value.
#[rustfmt::skip]
const VALUE_OPTIONS: &[(&str, &str)] = &[
    ("git:tag", "-m -F -u --message --file --sort --contains --points-at"),
    ("git:branch", "-u --sort --contains --points-at"),
    ("git:checkout git:switch git:worktree", "-b -c --orphan"),
    ("git:config", "-f --file --blob --type --default"),
    ("git:rebase", "-x -X -s --exec --strategy --strategy-option"),
    ("git:stash git:symbolic-ref git:notes", "-m --message"),
    ("git:fetch git:pull", "-j -o -s -X --depth"),
    ("gh glab hub", "-R -X -H -f -F -q -t --method --header --field --raw-field --jq"),
    ("npm", "-w -C"),
    ("pnpm yarn bun turbo lerna", "-C -F"),
    ("cargo", "-Z -p -F --color --features --package --bin"),
    ("make gmake", "-C -f -I -o -W --file"),
    ("cmake", "-t --target"),
    ("meson", "-C"),
    ("just task", "-f -d -t --justfile --taskfile"),
    ("gradle gradlew", "-x -p -P -D --tests --exclude-task"),
    ("mvn mvnw", "-pl -rf -P -D -f -s -T --projects"),
    ("kubectl oc helm", "-n -l -o -f -c --kube-context --kubeconfig"),
    ("heroku fly flyctl", "-a"),
    ("docker podman nerdctl docker-compose podman-compose", "-H -e -w -p -u -o --env --volume --mount --network --file"),
    ("curl", "-X -H -d -F -T -o -u -A -b -c -e -m -w -x -D -K -Q -r -E --request --header --data --data-raw \
      --data-binary --data-urlencode --json --form --upload-file --user --cookie --max-time --write-out \
      --connect-timeout --retry --url --referer"),
    ("wget", "-O -o -P -U --method --header --post-data --post-file --body-data --body-file"),
    ("http https xh xhs", "-a -A -o -p --auth --session --timeout"),
    ("rsync", "-e --exclude --include"),
    ("crontab pkill killall", "-u"),
    ("python pypy", "-W -X"),
    ("node tsx ts-node", "-r --require --import --loader"),
];

pub(super) struct Operand<'a> {
    pub text: &'a str,
    /// Its position among all the arguments.
    pub index: usize,
    /// It follows an option that is not known, so it may be that option's value.
    pub may_be_value: bool,
}

pub(super) struct Command<'a> {
    pub program: &'a str,
    pub args: &'a [String],
    pub operands: Vec<Operand<'a>>,
    options: Vec<(String, Option<&'a str>)>,
    /// Whether a word that is only known when the line runs counts as any subcommand.
    pub guesses: bool,
}

impl<'a> Command<'a> {
    pub fn new(program: &'a str, args: &'a [String]) -> Self {
        let with_verb = format!("{program}:{}", args.first().map_or("", String::as_str));
        let own = (VALUE_OPTIONS.iter())
            .find(|(names, _)| in_list(program, names) || in_list(&with_verb, names))
            .map_or("", |(_, options)| options);
        let takes_value = |name: &str| in_list(name, own) || in_list(name, COMMON_VALUE_OPTIONS);
        let (mut operands, mut options) = (Vec::new(), Vec::new());
        let (mut may_be_value, mut ended) = (false, false);
        let mut rest = args.iter().map(String::as_str).enumerate();
        while let Some((index, text)) = rest.next() {
            let follows_option = std::mem::take(&mut may_be_value);
            let mut next = || rest.next().map(|(_, value)| value);
            if ended || !text.starts_with('-') || text == "-" {
                // `cargo +nightly` names a toolchain.
                if !(index == 0 && text.starts_with('+')) {
                    operands.push(Operand { text, index, may_be_value: follows_option });
                }
            } else if text == "--" {
                ended = true;
            } else if takes_value(text) {
                options.push((text.to_owned(), next()));
            } else if text.starts_with("--") {
                let (name, value) =
                    text.split_once('=').map_or((text, None), |(a, b)| (a, Some(b)));
                options.push((name.to_owned(), value));
                may_be_value = value.is_none() && !in_list(text, COMMON_FLAGS);
            } else {
                may_be_value = !text.contains('=') && !in_list(text, COMMON_FLAGS);
                for (at, letter) in text.char_indices().skip(1).take(64) {
                    let (name, attached) = (format!("-{letter}"), &text[at + letter.len_utf8()..]);
                    if takes_value(&name) {
                        options.push((
                            name,
                            if attached.is_empty() { next() } else { Some(attached) },
                        ));
                        may_be_value = false;
                        break;
                    }
                    options.push((name, None));
                }
            }
        }
        Self { program, args, operands, options, guesses: false }
    }

    pub fn texts(&self) -> impl Iterator<Item = &'a str> + '_ {
        self.operands.iter().map(|operand| operand.text)
    }

    /// Whether one of these options is given: alone, in a bundle or abbreviated.
    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(given, _)| is_option(given, names))
    }

    pub fn values<'s>(&'s self, names: &'s str) -> impl Iterator<Item = &'a str> + 's {
        let given = self.options.iter().filter(|(given, _)| is_option(given, names));
        given.filter_map(|(_, value)| *value)
    }

    /// Whether the operands start with one of `subcommands`, such as `stash pop|drop, gc`.
    ///
    /// A `*` stands for any text at either end of a word, and `$` for the end of the operands.
    pub fn is(&self, subcommands: &str) -> bool {
        self.after(subcommands).is_some()
    }

    /// Returns the operands after the first of `subcommands` that matches.
    pub fn after(&self, subcommands: &str) -> Option<&[Operand<'a>]> {
        subcommands.split(',').find_map(|subcommand| {
            let words: Vec<_> = subcommand.split_ascii_whitespace().collect();
            Some(&self.operands[self.end_of(&words, 0)?..])
        })
    }

    fn end_of(&self, words: &[&str], at: usize) -> Option<usize> {
        let Some((&word, later)) = words.split_first() else { return Some(at) };
        let Some(operand) = self.operands.get(at) else { return (word == "$").then_some(at) };
        (word != "$").then_some(())?;
        let matches = word.split('|').any(|pattern| fits(operand.text, pattern))
            || self.guesses && operand.text.contains(UNKNOWN);
        let skips = operand.may_be_value && at < MAX_DEPTH;
        (matches.then(|| self.end_of(later, at + 1)).flatten())
            .or_else(|| skips.then(|| self.end_of(words, at + 1)).flatten())
    }
}

/// Whether a word fits a pattern that may start or end with `*`, ignoring case.
pub(super) fn fits(word: &str, pattern: &str) -> bool {
    let same =
        |part: Option<&str>, wanted| part.is_some_and(|part| part.eq_ignore_ascii_case(wanted));
    match (pattern.strip_suffix('*'), pattern.strip_prefix('*')) {
        (Some(start), _) => same(word.get(..start.len()), start),
        (_, Some(end)) => same(word.get(word.len().saturating_sub(end.len())..), end),
        _ => word.eq_ignore_ascii_case(pattern),
    }
}

/// `--forc` abbreviates `--force`, but `--force` is an option of its own beside `--force-create`.
fn is_option(given: &str, names: &str) -> bool {
    names.split_ascii_whitespace().any(|name| match name.strip_prefix(given) {
        Some(rest) => rest.is_empty() || given.starts_with("--") && !rest.starts_with('-'),
        None => false,
    })
}
