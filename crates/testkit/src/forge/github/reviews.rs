//! Reviews, their comments on lines, and the replies to those.

use serde_json::{Value, json};

use super::data::{Data, Outcome, RepoCall};
use super::schema::list;
use super::wire::Reply;

impl Data {
    pub(super) fn create_review(&mut self, at: &RepoCall<'_>) -> Outcome {
        let state = match at.call.text("event") {
            "APPROVE" => "APPROVED",
            "REQUEST_CHANGES" => "CHANGES_REQUESTED",
            "COMMENT" => "COMMENTED",
            _ => "PENDING",
        };
        if self.issue(at)?.author == at.user && ["APPROVED", "CHANGES_REQUESTED"].contains(&state) {
            return Err(Reply::error(422, "Can not judge your own pull request"));
        }
        let comments = list(&at.call.body["comments"]).iter();
        let comments =
            comments.map(|draft| self.line_comment(at, draft)).collect::<Result<_, _>>()?;
        Ok(Reply::new(200, self.add_review(at, state, at.call.text("body"), comments)?))
    }

    /// GitHub puts a reply in an empty review of its own.
    pub(super) fn create_reply(&mut self, at: &RepoCall<'_>) -> Outcome {
        let parent = json!(at.call.number("comment_id"));
        let comments = &self.pull(at)?.line_comments;
        let reply = comments.iter().find(|comment| comment["id"] == parent).cloned();
        let mut reply = reply.ok_or_else(Reply::not_found)?;
        let own = self.authored(at, at.call.text("body"));
        for name in ["id", "user", "body", "author_association"] {
            reply[name] = own[name].clone();
        }
        reply["in_reply_to_id"] = parent;
        self.add_review(at, "COMMENTED", "", vec![reply])?;
        Ok(Reply::new(201, json!(self.pull(at)?.line_comments.last())))
    }

    pub(super) fn dismiss_review(&mut self, at: &RepoCall<'_>) -> Outcome {
        let id = json!(at.call.number("review_id"));
        let review = self.pull(at)?.reviews.iter_mut().find(|review| review["id"] == id);
        let review = review.ok_or_else(Reply::not_found)?;
        review["state"] = "DISMISSED".into();
        Ok(Reply::new(200, review.clone()))
    }

    pub(super) fn list_reviews(&mut self, at: &RepoCall<'_>) -> Outcome {
        let reviews = self.pull(at)?.reviews.iter();
        Ok(Reply::new(200, reviews.filter(|review| is_shown(review, at.user)).cloned().collect()))
    }

    pub(super) fn list_line_comments(&mut self, at: &RepoCall<'_>) -> Outcome {
        let pull = self.pull(at)?;
        let comments = pull.line_comments.iter().filter(|comment| {
            let id = &comment["pull_request_review_id"];
            pull.reviews.iter().any(|review| review["id"] == *id && is_shown(review, at.user))
        });
        Ok(Reply::new(200, comments.cloned().collect()))
    }

    fn add_review(
        &mut self,
        at: &RepoCall<'_>,
        state: &str,
        body: &str,
        comments: Vec<Value>,
    ) -> Result<Value, Reply> {
        let (mut review, now) = (self.authored(at, body), json!(self.now()));
        if state != "PENDING" {
            review["submitted_at"] = now.clone();
        }
        let pull = self.pull(at)?;
        review["state"] = state.into();
        review["commit_id"] = pull.head_commit.clone().into();
        for mut comment in comments {
            comment["pull_request_review_id"] = review["id"].clone();
            comment["created_at"] = now.clone();
            pull.line_comments.push(comment);
        }
        pull.reviews.push(review.clone());
        Ok(review)
    }

    /// A draft without a line is a comment on the whole file.
    fn line_comment(&mut self, at: &RepoCall<'_>, draft: &Value) -> Result<Value, Reply> {
        let git = self.repos[at.repo].git.clone();
        let mut comment = self.authored(at, draft["body"].as_str().unwrap_or_default());
        let pull = self.pull(at)?;
        let path = draft["path"].as_str().unwrap_or_default();
        let hunks = git.hunks(&pull.base_commit, &pull.head_commit, path);
        let hunks = hunks.ok_or_else(|| Reply::error(422, "Path could not be resolved"))?;
        comment["path"] = path.into();
        comment["diff_hunk"] = hunks.into();
        comment["side"] = draft["side"].as_str().unwrap_or("RIGHT").into();
        comment["subject_type"] = if draft["line"].is_null() { "file" } else { "line" }.into();
        // GitHub gives a comment on a file the line 1.
        comment["line"] = draft["line"].as_u64().unwrap_or(1).into();
        comment["original_line"] = comment["line"].clone();
        Ok(comment)
    }
}

fn is_shown(review: &Value, user: &str) -> bool {
    review["state"] != "PENDING" || review["user"]["login"] == user
}
