//! What every request passes before any route sees it. Agents can reach loopback, and so can any
//! page in the person's browser.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use baton_core::record::Digest;

use crate::access::Access;
use crate::state::App;

const COOKIE: &str = "baton=";
const YEAR_SECONDS: u32 = 365 * 24 * 3600;

const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; form-action 'self'; base-uri 'self'; frame-ancestors 'none'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

pub async fn guard(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let mut response = match intercept(&app.access, &request) {
        Some(response) => response,
        None => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// The answer to a request that signs in, or that may not go on.
fn intercept(access: &Access, request: &Request) -> Option<Response> {
    let field = |name: HeaderName| Some(request.headers().get(name)?.to_str().unwrap_or_default());
    let refuse = |status, why: &'static str| Some((status, why).into_response());
    // Hashed first, so that the time of a comparison says nothing about the token.
    let is_token = |given: &str| Digest::of(given) == Digest::of(&access.token);

    let host = field(header::HOST).unwrap_or_default();
    if !["127.0.0.1", "localhost"].iter().any(|name| host == format!("{name}:{}", access.port)) {
        return refuse(StatusCode::FORBIDDEN, "Baton answers only at its own loopback address.\n");
    }
    let reads = request.method() == Method::GET;
    if !field(header::ORIGIN).map_or(reads, |origin| origin == format!("http://{host}")) {
        return refuse(StatusCode::FORBIDDEN, "Baton takes requests only from its own pages.\n");
    }
    let offered = request.uri().query().and_then(|query| query.strip_prefix("token="));
    if reads && offered.is_some_and(is_token) {
        let (token, base) = (&access.token, access.base());
        let cookie =
            format!("{COOKIE}{token}; Path={base}; Max-Age={YEAR_SECONDS}; HttpOnly; SameSite=Lax");
        return Some(([(header::SET_COOKIE, cookie)], Redirect::to(&base)).into_response());
    }
    // Other programs on this host may have set cookies that are not ASCII.
    let cookies = request.headers().get(header::COOKIE).map(HeaderValue::as_bytes);
    let cookies = String::from_utf8_lossy(cookies.unwrap_or_default());
    if cookies.split(';').filter_map(|pair| pair.trim().strip_prefix(COOKIE)).any(is_token) {
        return None;
    }
    refuse(StatusCode::UNAUTHORIZED, "This browser is not signed in to Baton. Run `lk app`.\n")
}
