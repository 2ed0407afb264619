//! GitHub's reviews, joined with their comments on lines.

use baton_core::forge::{IssueNumber, RepoName};
use serde::Deserialize;

use crate::error::Result;
use crate::routes::{CommonRoutes, pull_route};
use crate::types::{LineComment, Review, ReviewState};
use crate::wire::Comment;

#[derive(Deserialize)]
struct WireReview {
    #[serde(flatten)]
    text: Comment,
    state: State,
}

#[derive(Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum State {
    Approved,
    ChangesRequested,
    Dismissed,
    Pending,
    #[serde(other)]
    Commented,
}

#[derive(Deserialize)]
struct WireLineComment {
    #[serde(flatten)]
    text: Comment,
    pull_request_review_id: Option<u64>,
    path: String,
    /// Null once the comment is outdated.
    line: Option<u64>,
    original_line: Option<u64>,
    side: Option<Side>,
    subject_type: Option<Subject>,
    diff_hunk: String,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Side {
    Left,
    Right,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Subject {
    File,
    #[serde(other)]
    Line,
}

pub(super) fn submitted(
    forge: &impl CommonRoutes,
    repo: &RepoName,
    number: IssueNumber,
) -> Result<Vec<Review>> {
    let (path, what) = pull_route(repo, number);
    let mut reviews = Vec::new();
    // Reviews are read first, so that none is returned without its comments.
    for review in forge.client().get_list::<WireReview>(&format!("{path}/reviews"), &what)? {
        let state = match review.state {
            State::Approved => ReviewState::Approved,
            State::ChangesRequested => ReviewState::ChangesRequested,
            State::Commented => ReviewState::Commented,
            State::Dismissed => ReviewState::Dismissed,
            State::Pending => continue,
        };
        reviews.push(Review::new(forge.comment(review.text)?, state));
    }
    if reviews.is_empty() {
        return Ok(reviews);
    }
    let path = format!("{path}/comments?sort=created&direction=asc");
    for found in forge.client().get_list::<WireLineComment>(&path, &what)? {
        // The review of any other is pending, or newer than the list above.
        let review =
            reviews.iter_mut().find(|review| Some(review.id) == found.pull_request_review_id);
        let Some(review) = review else { continue };
        review.comments.push(LineComment {
            comment: forge.comment(found.text)?,
            path: found.path,
            line: found
                .line
                .or(found.original_line)
                .filter(|_| found.subject_type != Some(Subject::File)),
            is_on_old_side: found.side == Some(Side::Left),
            diff_hunk: found.diff_hunk,
        });
    }
    Ok(reviews)
}
