# This project's settings. A key that is left out takes your personal value, else the default.
# Write `off` to lift a personal limit here.

# End an attended run that has been idle this long. Default: off.
#attended: { idle_timeout: 30m }

# Where panes open. The driver is detect, tmux, zellij or none.
#mux: { driver: detect, space: loopkeep, tab: automation }

# The model of a new run, and how hard it thinks. Default: the engine's own settings.
# `id` and `fallback` choose engines, as `lk run --engine` and `--fallback` do.
#engine: { model: sonnet, effort: high }

# Limits on each run. Default: none.
#budget: { time: 2h, steps: 500, tokens: 2000000 }

# Refuse to start a run where the kernel can't protect Baton's files. Default: false.
#floor: { require_kernel: true }

# How you hear of a new inbox item: desktop, off, or a command, which needs `lk trust`.
#inbox: { announce: desktop }

# A shell line that prepares each new worktree, which needs `lk trust`. Default: off.
#setup: make setup

# A shell line that undoes it in the copy where a pass is confirmed, which needs `lk trust`. Default: off.
#teardown: make clean

# The kind of forge that the git remote is on, unless it is github.com, which needs `lk trust`.
#forge: { kind: gitea }

# Whether a pass is confirmed on a fresh copy, and which files decide a check besides the usual ones, or do not.
#until: { confirm: on, protect: ["fixtures/**"], unprotect: [] }
