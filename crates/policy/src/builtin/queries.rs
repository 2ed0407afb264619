//! Whether a database client is given anything but queries that read.

use super::command::Command;
use crate::words::in_list;

const READS: &str = "select show describe explain find findone count countdocuments ping get mget \
    keys scan info ttl type exists hget hgetall lrange llen smembers zrange dbsize";
const WRITES: &str = "insert update delete drop alter create truncate grant revoke copy call into \
    replace merge vacuum pg_terminate_backend setval set del unlink flushall flushdb shutdown eval \
    remove dropdatabase insertone insertmany updateone updatemany deleteone deletemany";

pub(super) fn may_write(command: &Command<'_>) -> bool {
    let texts = || command.args.iter().filter(|arg| *arg != "--eval");
    let words = || {
        let words = texts().flat_map(|arg| arg.split(|c: char| !c.is_alphanumeric() && c != '_'));
        words.map(str::to_lowercase)
    };
    let describes = texts().any(|arg| arg.starts_with("\\d") || in_list(arg, "-l --list \\l"));
    !(describes || words().any(|word| in_list(&word, READS)))
        || words().any(|word| in_list(&word, WRITES))
        || texts().any(|arg| arg == "-f" || arg.starts_with("--file"))
}
