//! Tells a reading verb from a changing one, in programs with too many subcommands to list.

use super::command::Command;
use crate::words::in_list;

const READING: &str = "get list ls describe show view read inspect help version whoami search";
/// Words that read as verbs, but are also names of groups and resources.
const MOSTLY_READING: &str = "logs status info tail history diff top events validate wait watch";
const CHANGING: &str = "create delete del rm rb remove apply deploy redeploy update set unset put patch \
    exec execute run install upgrade uninstall destroy cp mv copy move sync scale restart edit add \
    start stop reset resize reboot suspend resume pause kill terminate cancel purge drain prune drop \
    clear flush wipe rollback promote publish push upload import restore revoke rotate enable disable \
    attach detach invoke call submit send ssh scp write replace rename migrate failover deallocate \
    abandon archive close merge approve trigger up down off on clean expire truncate teardown";

fn first_piece(word: &str) -> &str {
    word.split('-').next().unwrap_or(word)
}

/// Whether the command's verb only reads. A resource's name, which comes later, never decides.
pub(super) fn only_reads(command: &Command<'_>) -> bool {
    let mut reads = false;
    for (position, operand) in command.operands.iter().enumerate() {
        // `apps:list` is a group and a verb.
        for word in operand.text.splitn(if position == 0 { 4 } else { 1 }, ':') {
            if in_list(first_piece(word), CHANGING) {
                return false;
            } else if !operand.may_be_value && in_list(word, READING) {
                return true;
            }
            reads |= (position == 0 || !operand.may_be_value)
                && (in_list(word, MOSTLY_READING) || in_list(first_piece(word), READING));
        }
    }
    reads
}

/// Whether the first operand may be an option's value, with a changing verb at it or behind it.
pub(super) fn may_hide_change(command: &Command<'_>) -> bool {
    let values = command.operands.iter().take_while(|operand| operand.may_be_value).count();
    values > 0 && command.texts().take(values + 1).any(|word| in_list(word, CHANGING))
}
