# What an agent may do in this project. The first rule that matches wins; after these come the
# built-in ones, which let it read, edit, build, test and commit, and ask you before a push, a
# publish, a deploy, sudo or a write outside its folder.
#
# Until you run `lk trust`, and again after each edit, this file can only tighten.
# Rules for you alone go in policy.local.yaml. Try any call with `lk policy explain`.
version: 1
rules:
#  - id: no-force-push
#    match: { command: ["git push --force", "git push -f"] }
#    level: deny               # auto-approve, notify, ask-first or deny
#    allow_override: false     # no other rule may relax it
#    reason: history on the remote stays as it is
#  - id: migrations
#    match: { tool: [edit, write], paths: ["migrations/**"] }
#    level: ask-first
#    reason: a migration needs a second look

# For calls that no rule matches. ask-first or deny also outranks the built-in approvals.
#defaults: { level: notify }
