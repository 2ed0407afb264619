//! GitHub's published description of its API, which routes each request and judges both directions.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::Value;

use super::schema::{Schemas, list};
use super::wire::{Reply, Request, decode};
use crate::tools;

pub(super) const API_ROOT: &str = "/api/v3";

/// GitHub's guides give these for the whole API, and its description lists them on few routes: a
/// renamed repository, a conditional request, a bad token, missing access, a rate limit, an outage.
const GENERAL_STATUSES: [u16; 10] = [301, 304, 307, 401, 403, 404, 429, 500, 502, 503];

static DOCUMENT: LazyLock<Value> = LazyLock::new(|| {
    let text = std::fs::read_to_string(tools::github_description()).expect("it is installed");
    serde_json::from_str(&text).expect("the description is JSON")
});

pub(super) fn load() -> Schemas<'static> {
    Schemas(&DOCUMENT)
}

/// A request that the description allows.
#[derive(Debug)]
pub(super) struct Call {
    operation: &'static Value,
    /// Those of the path and those of the query.
    parameters: BTreeMap<String, String>,
    pub body: Value,
}

impl Call {
    pub fn validate(request: &Request) -> Result<Self, String> {
        let (operation, in_path) = route(request).ok_or("no such route is described")?;
        let in_query = request.query();
        validate_parameters(operation, "path", &in_path)?;
        validate_parameters(operation, "query", &in_query)?;
        let described = load().resolve(&operation["requestBody"]);
        let mut body = Value::Null;
        if !request.body.is_empty() || described["required"] == true {
            let schema = json_schema(described).ok_or("the route takes no body")?;
            body = serde_json::from_slice(&request.body).map_err(|_| "the body is not JSON")?;
            load().validate(schema, &body, "request")?;
        }
        Ok(Self { operation, parameters: in_path.into_iter().chain(in_query).collect(), body })
    }

    /// Such as `pulls/create`.
    pub fn operation_id(&self) -> &'static str {
        self.operation["operationId"].as_str().unwrap_or_default()
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(String::as_str)
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.parameter(name)?.parse().ok()
    }

    /// A text in the body, or an empty one.
    pub fn text(&self, name: &str) -> &str {
        self.body[name].as_str().unwrap_or_default()
    }

    /// Fills in the required properties that no test cares about.
    pub fn complete_reply(&self, reply: &mut Reply) {
        if let Ok(Some(schema)) = self.reply_schema(reply.status) {
            load().complete(schema, &mut reply.body);
        }
    }

    pub fn validate_reply(&self, reply: &Reply) -> Result<(), String> {
        match self.reply_schema(reply.status)? {
            Some(schema) => load().validate(schema, &reply.body, "reply"),
            None if reply.body.is_null() => Ok(()),
            None => Err(format!("a reply with the status {} has no body", reply.status)),
        }
    }

    fn reply_schema(&self, status: u16) -> Result<Option<&'static Value>, String> {
        match self.operation["responses"].get(status.to_string()) {
            Some(response) => Ok(json_schema(load().resolve(response))),
            None if status == 304 => Ok(None),
            None if GENERAL_STATUSES.contains(&status) => {
                Ok(Some(&DOCUMENT["components"]["schemas"]["basic-error"]))
            }
            None => Err(format!("the status {status} is not described")),
        }
    }
}

fn json_schema(message: &Value) -> Option<&Value> {
    message["content"]["application/json"].get("schema")
}

/// The operation and its path's parameters. `pulls/comments` wins over `pulls/{pull_number}`.
fn route(request: &Request) -> Option<(&'static Value, BTreeMap<String, String>)> {
    let path = request.path().strip_prefix(API_ROOT)?;
    let method = request.method.to_ascii_lowercase();
    let routes = DOCUMENT["paths"].as_object()?.iter();
    routes
        .filter_map(|(template, route)| Some((route.get(&method)?, match_path(template, path)?)))
        .min_by_key(|(_, parameters)| parameters.len())
}

fn match_path(template: &str, path: &str) -> Option<BTreeMap<String, String>> {
    let mut parameters = BTreeMap::new();
    let mut segments = path.split('/');
    for expected in template.split('/') {
        let segment = segments.next()?;
        match expected.strip_prefix('{').and_then(|name| name.strip_suffix('}')) {
            Some(name) => drop(parameters.insert(name.to_owned(), decode(segment))),
            None if expected == segment => {}
            None => return None,
        }
    }
    segments.next().is_none().then_some(parameters)
}

fn validate_parameters(
    operation: &'static Value,
    place: &str,
    given: &BTreeMap<String, String>,
) -> Result<(), String> {
    let described = list(&operation["parameters"]).iter().map(|node| load().resolve(node));
    let described: BTreeMap<&str, &Value> = described
        .filter(|parameter| parameter["in"] == place)
        .filter_map(|parameter| Some((parameter["name"].as_str()?, parameter)))
        .collect();
    for (name, text) in given {
        let parameter = described.get(name.as_str());
        let parameter = parameter.ok_or(format!("the parameter {name} is not described"))?;
        let schema = load().resolve(&parameter["schema"]);
        let typed = serde_json::from_str(text).ok().filter(|_| schema["type"] != "string");
        load().validate(schema, &typed.unwrap_or_else(|| text.as_str().into()), name)?;
    }
    let mut required = described.iter().filter(|(_, parameter)| parameter["required"] == true);
    match required.find(|(name, _)| !given.contains_key(**name)) {
        Some((name, _)) => Err(format!("the parameter {name} is missing")),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn call(method: &str, path: &str, body: &str) -> Result<Call, String> {
        let (method, target) = (method.to_owned(), format!("{API_ROOT}/repos/ann/shop{path}"));
        Call::validate(&Request { method, target, headers: BTreeMap::new(), body: body.into() })
    }

    #[test]
    fn a_request_that_is_not_described_is_rejected() {
        call("POST", "/pulls", r#"{"head": "a", "base": "b"}"#).unwrap();
        call("GET", "/pulls?state=all&per_page=5", "").unwrap();
        for (method, path, body, complaint) in [
            ("GET", "/pull", "", "no such route"),
            ("DELETE", "/pulls", "", "no such route"),
            ("GET", "/pulls/first", "", "pull_number breaks `type"),
            ("GET", "/pulls?limit=5", "", "limit is not described"),
            ("GET", "/pulls?state=merged", "", "state breaks `enum"),
            ("GET", "/pulls", "{}", "takes no body"),
            ("POST", "/pulls", "", "not JSON"),
            ("POST", "/pulls", r#"{"head": "a"}"#, "request breaks `required"),
            ("POST", "/pulls", r#"{"head": "a", "base": null}"#, "request.base breaks `type"),
            ("POST", "/pulls", r#"{"head": "a", "base": "b", "wip": 1}"#, "wip is not described"),
            ("POST", "/issues", r#"{"title": []}"#, "request.title breaks `oneOf"),
        ] {
            let error = call(method, path, body).unwrap_err();
            assert!(error.contains(complaint), "{method} {path}: {error}");
        }
    }

    #[test]
    fn a_reply_that_is_not_described_is_rejected() {
        let call = call("GET", "/issues/1/comments", "").unwrap();
        let completed = |status, body| {
            let mut reply = Reply::new(status, body);
            call.complete_reply(&mut reply);
            reply
        };
        call.validate_reply(&completed(200, json!([{ "user": { "login": "ann" } }]))).unwrap();
        for (reply, complaint) in [
            (completed(201, json!([])), "201 is not described"),
            (completed(200, json!({})), "reply breaks `type"),
            (completed(200, json!([{ "user": { "login": 1 } }])), "reply[0].user.login breaks"),
            (completed(200, json!([{ "created_at": "today" }])), "created_at breaks `format"),
            (completed(200, json!([{ "author": "ann" }])), "author is not described"),
            (completed(304, json!([])), "has no body"),
            (completed(401, json!({ "message": 1 })), "message breaks `type"),
            (Reply::new(200, json!([{ "id": 1 }])), "reply[0] breaks `required"),
        ] {
            let error = call.validate_reply(&reply).unwrap_err();
            assert!(error.contains(complaint), "{error}");
        }
    }
}
