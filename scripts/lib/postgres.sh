# shellcheck shell=bash
# Sourced after scripts/lib.sh: the server that crates/testkit/src/postgres.rs starts for a test.

need_postgres() {
    need_programs openssl
    # Debian keeps the server's programs off PATH.
    compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || need_programs initdb:postgresql
}
