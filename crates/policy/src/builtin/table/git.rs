//! Pushes, what a worktree shares with the person's checkout, and code hosts.

use crate::builtin::command::Command;
use crate::builtin::http::api_changes;
use crate::builtin::row::Condition::{Flag, Is, NoFlag, Test, Unless};
use crate::builtin::row::{Row, row};
use crate::builtin::rule::{
    CLOUD, CODE_HOST, COMMITS, GIT_CONFIG, MERGE, PUBLISH, PUSH, REFS, STASH,
};
use crate::words::in_list;

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    row(PUSH, "git hg sl", &[Is("push|send-pack|http-push|send-email")], "git push", "git log --grep push"),
    row(PUSH, "git jj", &[Is("subtree|lfs|svn|p4|git push|dcommit|submit")], "git subtree push -P web origin main", "git lfs pull"),
    row(PUSH, "git", &[Is("review|publish|ship|sync|propose, town|branchless|cl|annex|stack|machete ship|sync|propose|submit|upload|land|push, flow|hf * publish")], "git town ship", "git town status"),
    row(PUSH, "svn", &[Is("commit|ci|import")], "svn commit -m x", "svn status"),
    row(PUSH, "gt", &[Is("submit|ss|merge")], "gt submit", "gt log"),

    row(STASH, "git", &[Is("stash pop|apply|drop|clear|branch")], "git stash pop", "git stash push -m pop"),
    row(REFS, "git", &[Is("branch"), Flag("-d -D -f -m -M -C --delete --force --move")], "git branch -Df fix", "git branch -vv --merged"),
    row(REFS, "git", &[Is("tag"), Flag("-d -f --delete --force")], "git tag -fa v1 -m x", "git tag -a v1 -mfixed"),
    row(REFS, "git", &[Is("checkout, worktree add"), Flag("-B --ignore-other-worktrees")], "git checkout -qB fix", "git checkout -bBig"),
    row(REFS, "git", &[Is("switch"), Flag("-C --force-create --ignore-other-worktrees")], "git switch --force-c fix", "git switch --force fix"),
    row(REFS, "git", &[Is("fetch|pull"), Test(fetches_into_own_refs)], "git fetch origin +main:fix", "git fetch origin +main:refs/remotes/origin/main"),
    row(REFS, "git", &[Is("update-ref|filter-branch|filter-repo|fast-import")], "git update-ref -d refs/heads/fix", "git show-ref"),
    row(REFS, "git", &[Is("symbolic-ref * *, replace *, notes remove|prune"), NoFlag("-l --list")], "git symbolic-ref HEAD refs/heads/main", "git symbolic-ref --short HEAD"),
    row(REFS, "git", &[Is("delete-*|obliterate|rename-branch|rename-tag, flow|hf * finish|delete, town delete|kill")], "git flow release finish 1.0", "git flow feature list"),
    row(REFS, "gh glab", &[Is("pr|mr checkout|co"), Flag("-f --force")], "gh pr checkout 1 --force", "gh pr checkout 1"),
    row(REFS, "git", &[Is("worktree remove|prune|move")], "git worktree prune", "git worktree list"),
    row(REFS, "git", &[Is("rebase"), Test(rebases_other_branches)], "git rebase main fix", "git rebase -X theirs origin/main"),
    row(COMMITS, "git", &[Is("rebase"), Flag("--onto")], "git rebase --onto main HEAD~2", "git rebase --continue"),
    row(COMMITS, "git", &[Is("reset"), Flag("--hard --keep --merge"), Test(names_another_commit)], "git reset --hard main", "git reset --hard HEAD"),
    row(COMMITS, "git", &[Is("prune, reflog expire|delete|drop, lfs prune, lfs migrate import|export"), NoFlag("-n --dry-run")], "git reflog expire --all", "git reflog show"),
    row(COMMITS, "git", &[Is("gc"), Flag("--prune")], "git gc --prune=now", "git gc --auto"),
    row(COMMITS, "git", &[Is("repack"), Flag("-d"), Flag("-a --cruft-expiration --unpack-unreachable")], "git repack -ad", "git repack -d"),
    row(GIT_CONFIG, "git", &[Is("config"), NoFlag("--global --system"), Test(sets_config)], "git config core.hooksPath /dev/null", "git config --get-regexp remote url"),
    row(GIT_CONFIG, "git", &[Is("remote add|remove|rm|rename|prune|set-*, maintenance start|register|unregister|stop, submodule deinit|set-url")], "git remote set-url origin x", "git remote get-url origin"),
    row(GIT_CONFIG, "git", &[Is("branch *"), Flag("-u --set-upstream-to --unset-upstream")], "git branch -u origin/next main", "git branch -u origin/next"),

    row(MERGE, "gh glab hub tea", &[Is("pr|mr|pulls merge|accept")], "gh pr merge 1", "gh pr view merge"),
    row(PUBLISH, "gh glab hub", &[Is("release create|upload|edit|delete")], "gh release create v1", "gh release download v1"),
    row(CLOUD, "gh glab", &[Is("repo|secret|variable|workflow create|delete|edit|archive|rename|sync|set|run")], "gh workflow run ci", "gh workflow view ci"),
    row(CLOUD, "gh glab hub", &[Is("api"), Test(api_changes)], "gh api -iXDELETE repos/o/r", "gh api -X GET search/issues -f q=x"),
    row(CODE_HOST, "gh glab tea", &[Unless("$, api|search|status|help|version|browse|completion, \
        * list|ls|view|status|diff|checks|checkout|co|clone|download|watch|get|trace|lint|check|verify|search|*-list, repo * list|view")],
        "gh issue delete 1 --yes", "gh issue list --search delete"),
    row(CODE_HOST, "hub", &[Is("push|pull-request|create|delete|fork, issue|gist create")], "hub pull-request", "hub pr list"),
];

/// Whether a fetch writes to branches or tags, and not only to those that track the remote.
fn fetches_into_own_refs(command: &Command<'_>) -> bool {
    let forced = command.has("-f --force");
    let is_own = |refspec: &str| {
        refspec.split_once(':').is_some_and(|(source, target)| {
            // A pull request is fetched into a new branch.
            let is_request = source.contains("pull/") || source.contains("merge-requests/");
            let is_new = is_request && !forced && !source.starts_with('+');
            !target.is_empty() && !target.starts_with("refs/remotes/") && !is_new
        })
    };
    command.has("-P --prune-tags")
        || forced && command.has("-t --tags")
        || command.texts().skip(2).chain(command.values("--refmap")).any(is_own)
}

fn rebases_other_branches(command: &Command<'_>) -> bool {
    let branch = command.texts().nth(if command.has("--onto") { 3 } else { 2 });
    command.has("--update-refs") || branch.is_some_and(|branch| branch != "HEAD")
}

fn names_another_commit(command: &Command<'_>) -> bool {
    command.texts().nth(1).is_some_and(|commit| !in_list(commit, "HEAD @"))
}

fn sets_config(command: &Command<'_>) -> bool {
    let is_other_file = |file: &str| !file.split('/').any(|part| part == ".git");
    let sets = command.has("-e --edit --unset --unset-all --remove-section --rename-section")
        || command.is("config edit")
        || command.operands.len() > 2
            && !command.is("config get|list")
            && !command
                .has("--get --get-all --get-regexp --get-urlmatch --get-color --get-colorbool");
    sets && !command.values("-f --file").any(is_other_file)
}
