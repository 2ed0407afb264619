//! Databases, queues and the tools that migrate them.

use crate::builtin::queries::may_write;
use crate::builtin::row::Condition::{Flag, Has, Is, Test};
use crate::builtin::row::{Row, row};
use crate::builtin::rule::DATABASE;

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    row(DATABASE, "psql pgcli mysql mycli mariadb mongo mongosh redis-cli valkey-cli sqlcmd sqlplus cqlsh clickhouse-client cypher-shell snowsql usql",
        &[Test(may_write)], "psql -c 'drop table users'", "psql -c 'select * from dropped'"),
    row(DATABASE, "dropdb createdb dropuser createuser pg_restore pg_dropcluster pg_resetwal mongorestore mongoimport mysqlimport",
        &[], "dropdb app", "dropdb --help"),
    row(DATABASE, "mysqladmin mariadb-admin", &[Has("create drop flush-* kill password shutdown reload refresh start-* stop-*")], "mysqladmin -f drop app", "mysqladmin ping"),
    row(DATABASE, "prisma drizzle-kit", &[Has("push push:* deploy reset execute drop")], "prisma migrate reset --force", "prisma migrate status"),
    row(DATABASE, "supabase", &[Has("push deploy reset execute delete repair set unset rm")], "supabase db reset", "supabase db diff"),
    row(DATABASE, "flyway liquibase alembic dbmate sqlx diesel",
        &[Is("migrate|clean|update|upgrade|downgrade|stamp|up|down|drop|drop-all|dropall|undo|rollback*|reset, database|db drop|reset, migration run|revert|redo"), Test(|command| !command.is("migrate add|info"))],
        "sqlx database drop -y", "sqlx migrate add drop"),
    row(DATABASE, "goose migrate sql-migrate atlas dbmigrate sea-orm-cli aerich yoyo edgedb gel",
        &[Has("down down-to drop reset redo clean fresh refresh force downgrade rollback wipe apply")], "goose postgres db reset", "goose postgres db status"),
    row(DATABASE, "rails rake", &[Has("db:migrate db:setup")], "rails db:migrate", "rails db:migrate:status"),
    row(DATABASE, "manage.py django-admin django", &[Is("flush|reset_db|reset_schema|dbshell, migrate * zero|0*")], "python manage.py flush --noinput", "python manage.py test flush"),
    row(DATABASE, "flask", &[Is("db downgrade|drop|reset")], "flask --app web db downgrade", "flask db history"),
    row(DATABASE, "dotnet-ef ef", &[Is("database drop, database update *")], "dotnet ef database drop -f", "dotnet ef migrations add Drop"),
    row(DATABASE, "knex sequelize sequelize-cli typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm mikro-orm phinx drush",
        &[Has("*:drop *:rollback *:down *:undo *:undo:all *:revert *:fresh schema:sync rollback sql-drop")], "knex migrate:rollback --all", "knex migrate:make rollback_x"),
    row(DATABASE, "wp", &[Is("db drop|reset|clean|import, site empty")], "wp db reset --yes", "wp db size"),
    row(DATABASE, "kafka-topics kafka-topics.sh kafka-consumer-groups kafka-consumer-groups.sh", &[Flag("--delete --alter --reset-offsets")], "kafka-topics --delete --topic a", "kafka-topics --describe --topic a"),
    row(DATABASE, "rabbitmqctl rabbitmqadmin etcdctl celery influx nodetool cockroach", &[Has("del delete delete_* purge purge_* reset force_reset put drop truncate* decommission")], "celery -A app purge", "celery -A app status"),
];
