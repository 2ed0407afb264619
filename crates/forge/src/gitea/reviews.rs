//! Gitea's reviews, each with its comments on lines. A reply joins the review that it answers.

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
    dismissed: bool,
    comments_count: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum State {
    Approved,
    RequestChanges,
    Comment,
    /// A pending review, or a request for one.
    #[serde(other)]
    NotSubmitted,
}

#[derive(Deserialize)]
struct WireLineComment {
    #[serde(flatten)]
    text: Comment,
    path: String,
    /// The line in the new file, or 0.
    position: u64,
    /// The line in the old file, or 0.
    original_position: u64,
    diff_hunk: String,
}

pub(super) fn submitted(
    forge: &impl CommonRoutes,
    repo: &RepoName,
    number: IssueNumber,
) -> Result<Vec<Review>> {
    let (path, what) = pull_route(repo, number);
    let mut reviews = Vec::new();
    for found in forge.client().get_list::<WireReview>(&format!("{path}/reviews"), &what)? {
        let state = match found.state {
            State::NotSubmitted => continue,
            _ if found.dismissed => ReviewState::Dismissed,
            State::Approved => ReviewState::Approved,
            State::RequestChanges => ReviewState::ChangesRequested,
            State::Comment => ReviewState::Commented,
        };
        let mut review = Review::new(forge.comment(found.text)?, state);
        if found.comments_count > 0 {
            let path = format!("{path}/reviews/{}/comments", review.id);
            review.comments = line_comments(forge, &path, &what)?;
        }
        reviews.push(review);
    }
    reviews.sort_by_key(|review| review.id);
    Ok(reviews)
}

fn line_comments(forge: &impl CommonRoutes, path: &str, what: &str) -> Result<Vec<LineComment>> {
    // This list has no pages, and no order.
    let mut comments: Vec<WireLineComment> = forge.client().get(path, what)?;
    comments.sort_by_key(|found| found.text.id);
    let comments = comments.into_iter().map(|found| {
        Ok(LineComment {
            comment: forge.comment(found.text)?,
            path: found.path,
            line: [found.position, found.original_position].into_iter().find(|line| *line > 0),
            is_on_old_side: found.position == 0 && found.original_position > 0,
            diff_hunk: found.diff_hunk,
        })
    });
    comments.collect()
}
