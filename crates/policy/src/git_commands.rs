//! Git's own everyday subcommands. Any other word may be an alias or an extension.

use crate::words::in_list;

const KNOWN: &str = "add am annotate apply archive bisect blame branch bundle cat-file check-attr \
    check-ignore check-mailmap check-ref-format checkout checkout-index cherry cherry-pick clean clone \
    commit commit-graph commit-tree config count-objects describe diff diff-files diff-index diff-tree \
    fetch for-each-ref format-patch fsck gc grep hash-object help init interpret-trailers lfs log \
    ls-files ls-remote ls-tree merge merge-base merge-file merge-tree mktree mv name-rev notes \
    pack-refs patch-id pull push range-diff read-tree rebase reflog remote repack rerere reset restore \
    rev-list rev-parse revert rm shortlog show show-branch show-ref sparse-checkout stage stash status \
    submodule subtree switch symbolic-ref tag update-index var verify-commit verify-tag version \
    whatchanged worktree write-tree";

pub(crate) fn is_known(verb: &str) -> bool {
    in_list(verb, KNOWN)
}
