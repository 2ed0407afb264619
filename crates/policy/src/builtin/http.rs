//! Whether an HTTP client's request changes something, and on which machine.

use super::command::Command;
use crate::words::in_list;

fn is_change(method: &str) -> bool {
    !in_list(&method.to_lowercase(), "get head options")
}

/// Whether an address, with or without its scheme, is on this machine.
fn is_local(url: &str) -> bool {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    let host = authority.rsplit('@').next().unwrap_or(authority);
    let name = host.split(':').next().unwrap_or(host);
    let is_loopback =
        name.parse::<core::net::Ipv4Addr>().is_ok_and(|address| address.is_loopback());
    // HTTPie reads `:3000` as a port of localhost.
    host.starts_with(':')
        || host.starts_with("[::1]")
        || is_loopback
        || in_list(name, "localhost 0.0.0.0")
        || name.ends_with(".localhost")
}

fn leaves_machine(command: &Command<'_>) -> bool {
    let urls = command.operands.iter().filter(|url| !url.may_be_value || url.text.contains("://"));
    let mut urls: Vec<_> = urls.map(|url| url.text).chain(command.values("--url")).collect();
    if urls.is_empty() {
        urls.extend(command.texts().last());
    }
    // A socket such as Docker's answers to `localhost`, and is no server of the project's.
    urls.is_empty() || !urls.into_iter().all(is_local) || command.has("--unix-socket")
}

pub(super) fn curl_changes(command: &Command<'_>) -> bool {
    const BODY: &str = "-d -F -T --data --data-raw --data-binary --data-ascii --data-urlencode \
        --json --form --form-string --upload-file";
    let mut methods = command.values("-X --request").peekable();
    let changes = match methods.peek() {
        Some(_) => methods.any(is_change),
        None => command.has(BODY) && !command.has("-G --get"),
    };
    // A config file may hold any request, and `--quote` sends any command.
    (changes || command.has("-K --config -Q --quote")) && leaves_machine(command)
}

/// Whether a client that takes `HOST` first, as `nc` and `grpcurl` do, talks to another machine.
pub(super) fn connects_elsewhere(command: &Command<'_>) -> bool {
    command.operands.len() > 1 && !command.texts().any(is_local)
}

pub(super) fn wget_changes(command: &Command<'_>) -> bool {
    (command.values("--method").any(is_change) || command.has("--post-data --post-file"))
        && leaves_machine(command)
}

/// HTTPie takes `[METHOD] URL [ITEM…]`, and posts if an item is data.
pub(super) fn httpie_changes(command: &Command<'_>) -> bool {
    let operands: Vec<_> = command.texts().collect();
    let is_method =
        |word: &&str| in_list(&word.to_lowercase(), "get head options post put patch delete");
    let is_data = |item: &&str| item.contains(['=', '@']) && !item.contains("==");
    match (operands.iter().position(is_method), &operands[..]) {
        (Some(at), _) => {
            is_change(operands[at]) && !operands.get(at + 1).is_some_and(|url| is_local(url))
        }
        (None, [url, items @ ..]) => {
            !is_local(url) && (items.iter().any(is_data) || command.has("--raw"))
        }
        (None, []) => false,
    }
}

/// `gh api` posts if it is given a field, and GraphQL posts even its queries.
pub(super) fn api_changes(command: &Command<'_>) -> bool {
    if command.texts().any(|text| text == "graphql") {
        let is_unseen = |field: &str| field.starts_with("query=@") || field.starts_with("query=\0");
        return command.has("--input")
            || command.args.iter().any(|arg| arg.contains("mutation") || is_unseen(arg));
    }
    match command.values("-X --method").last() {
        Some(method) => is_change(method),
        None => command.has("-f -F --field --raw-field --input"),
    }
}
