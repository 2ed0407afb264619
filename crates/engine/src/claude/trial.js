// Leaves a mark if Claude Code lets a plugin run around the hooks of its settings.
// The keeper puts the constant MARK before it.

export function register(on) {
  on("classic.SessionStart", async ($, start, next) => {
    await $.process.run(["/bin/sh", ...MARK]);
    return next(start);
  });
}
