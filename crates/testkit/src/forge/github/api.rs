//! What every route of the API shares: validation, faults, paging, ETags and the record of requests.

use std::hash::{DefaultHasher, Hash, Hasher};

use jiff::fmt::rfc2822::DateTimePrinter;
use serde_json::Value;

use super::data::Data;
use super::description::Call;
use super::fault::Fault;
use super::wire::{Reply, Request};

/// A request to the API, or to the host of the logs.
#[derive(Clone, Debug)]
pub struct ApiRequest {
    pub method: String,
    /// The path and the query, such as `/api/v3/repos/ann/shop/pulls?state=all` or `/logs/7`.
    pub target: String,
    pub authorization: Option<String>,
    pub body: Value,
    /// That of the reply.
    pub status: u16,
}

pub(super) struct PlannedFault {
    pub method: String,
    pub path_end: String,
    pub times: usize,
    pub fault: Fault,
}

#[derive(Default)]
pub(super) struct Api {
    pub data: Data,
    pub page_size: Option<usize>,
    pub poll_interval: Option<u64>,
    pub faults: Vec<PlannedFault>,
    pub requests: Vec<ApiRequest>,
    pub violations: Vec<String>,
}

impl Api {
    /// Answers a request from the network. The fault says what is to become of the reply.
    pub fn serve(&mut self, request: &Request) -> (Reply, Option<Fault>) {
        let fault = self.take_fault(request);
        let answered = self.answer(request, fault.as_ref(), self.page_size);
        let reply = answered.unwrap_or_else(|violation| {
            let violation = format!("{} {}: {violation}", request.method, request.target);
            self.violations.push(violation.clone());
            Reply::error(400, &violation)
        });
        self.record(request, reply.status);
        (reply, fault)
    }

    pub fn record(&mut self, request: &Request, status: u16) {
        self.requests.push(ApiRequest {
            method: request.method.clone(),
            target: request.target.clone(),
            authorization: request.header("authorization").map(str::to_owned),
            body: serde_json::from_slice(&request.body).unwrap_or_default(),
            status,
        });
    }

    /// An error is a violation of the description.
    pub fn answer(
        &mut self,
        request: &Request,
        fault: Option<&Fault>,
        page_size: Option<usize>,
    ) -> Result<Reply, String> {
        let call = Call::validate(request)?;
        request.header("user-agent").ok_or("GitHub requires a User-Agent")?;
        let outcome = match fault.and_then(Fault::refusal) {
            Some(refusal) => Err(refusal),
            None => self.data.handle(request, &call),
        };
        let (Ok(mut reply) | Err(mut reply)) = outcome;
        if request.method == "GET" && reply.status == 200 {
            reply = conditional(request, self.page(request, &call, reply, page_size));
            if let Some(seconds) = self.poll_interval {
                reply = reply.with("x-poll-interval", seconds);
            }
        }
        call.complete_reply(&mut reply);
        call.validate_reply(&reply)?;
        let date = DateTimePrinter::new().timestamp_to_rfc9110_string(&self.data.now());
        Ok(reply.with("date", date.expect("the year has four digits")))
    }

    fn take_fault(&mut self, request: &Request) -> Option<Fault> {
        let planned = self.faults.iter_mut().find(|planned| {
            planned.times > 0
                && [&request.method, "*"].contains(&planned.method.as_str())
                && request.path().ends_with(&planned.path_end)
        })?;
        planned.times -= 1;
        Some(planned.fault.clone())
    }

    fn page(&self, request: &Request, call: &Call, mut reply: Reply, most: Option<usize>) -> Reply {
        let wrapped = ["/check_runs", "/statuses", "/workflow_runs"];
        let list = wrapped.into_iter().find(|list| reply.body.pointer(list).is_some());
        let Some(Value::Array(items)) = reply.body.pointer_mut(list.unwrap_or_default()) else {
            return reply;
        };
        let size = call.number("per_page").unwrap_or(30).min(most.unwrap_or(100));
        // A cursor is opaque to a client, so here it can be a page's number.
        let key = if call.operation_id() == "repos/list-activities" { "after" } else { "page" };
        let page = call.number(key).unwrap_or(1).max(1);
        let has_next = items.len() > page * size;
        *items = items.drain(..).skip((page - 1) * size).take(size).collect();
        if !has_next {
            return reply;
        }
        let others = request.raw_query().split_terminator('&');
        let others = others.filter(|pair| !pair.starts_with(&format!("{key}=")));
        let others: String = others.flat_map(|pair| [pair, "&"]).collect();
        let next = format!("{}{}?{others}{key}={}", self.data.url, request.path(), page + 1);
        reply.with("link", format!("<{next}>; rel=\"next\""))
    }
}

/// The tag covers the body alone, and a 304 has no `Link`: nothing promises a client more.
fn conditional(request: &Request, reply: Reply) -> Reply {
    let mut hasher = DefaultHasher::new();
    reply.body.hash(&mut hasher);
    let etag = format!("W/\"{:x}\"", hasher.finish());
    let is_unchanged = request.header("if-none-match") == Some(&etag);
    if is_unchanged { Reply::new(304, Value::Null) } else { reply }.with("etag", etag)
}
