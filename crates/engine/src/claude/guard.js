// Claude Code runs the hooks of all settings side by side, and any of them can rewrite a call or
// answer a dialog. A plugin's module runs around them, so it sees what they made of a call.
// This one allows nothing but an inline command that the gate has allowed.
// The keeper puts the constants LK, VERB, HEADLESS and WRAP before it.

/** The most that Claude Code lets a module's command take. */
const TIMEOUT_MS = 600_000;
const NO_ANSWER = "Baton blocked this call: its gate did not answer.";

/** Throws unless the keeper answers. */
async function askKeeper($, event, fields) {
  const stdin = JSON.stringify({ ...fields, hook_event_name: event });
  const { stdout } = await $.process.run([LK, VERB], { stdin, timeoutMs: TIMEOUT_MS });
  return JSON.parse(stdout);
}

/** The gate's `ask` or `deny`, if it has one for this input that it has not given yet. */
async function objection($, call, input) {
  const { hookSpecificOutput: gate } = await askKeeper($, "FinalCall", {
    tool_name: call.tool,
    tool_input: input,
    tool_use_id: call.tool_use_id || undefined,
    agent_id: call.agentId,
  });
  if (gate === undefined || gate.permissionDecision === "allow") return undefined;
  return { decision: gate.permissionDecision, reason: gate.permissionDecisionReason };
}

/** The gate's verdict on an inline `!` line, which no hook sees and no dialog can hold. */
async function inlineVerdict($, call, verdict) {
  const fields = {
    tool_name: call.tool,
    tool_input: call.input,
    tool_use_id: call.tool_use_id,
    agent_id: call.agentId,
    rule: verdict.decision === "ask" ? verdict.rule : undefined,
  };
  for (;;) {
    const began = Date.now();
    try {
      const { decision, reason, abstains } = await askKeeper($, "InlineCommand", fields);
      return abstains ? verdict : { decision: decision ?? "deny", reason };
    } catch (error) {
      // A held line waits for as long as the person takes.
      if (Date.now() - began < TIMEOUT_MS * 0.9) throw error;
    }
  }
}

/** Whether the `classic` handlers run. On Team logins and under managed settings they don't. */
let wrapsHooks = false;
/** Whether a headless engine brings each final call to the keeper by itself. */
let asksAboutEveryCall = false;

export function register(on) {
  on("session.start", async ($, start, next) => {
    await askKeeper($, "GuardStarted", {}).catch(() => {});
    return next(start);
  });

  on("prompt.submit", async ($, prompt, next) => {
    const fields = { text: prompt.text, origin: prompt.origin?.kind, wraps_hooks: wrapsHooks };
    const answer = await askKeeper($, "GuardPrompt", fields).catch(() => ({}));
    asksAboutEveryCall = answer.asks_about_every_call === true;
    return next(prompt);
  });

  on("tool.check", async ($, call, next) => {
    const verdict = await next(call);
    const isInline = /:preamble-\d+$/.test(call.tool_use_id ?? "");
    if (isInline && verdict.decision !== "deny") return inlineVerdict($, call, verdict);
    const isReal = call.tool_use_id !== undefined || next.origin.plugin === "engine";
    if (verdict.decision === "deny" || !isReal || (wrapsHooks && asksAboutEveryCall)) return verdict;
    return (await objection($, call, call.input)) ?? verdict;
  }).catch(() => ({ decision: "deny", reason: NO_ANSWER }));

  if (!WRAP) return;

  on("classic.SessionStart", async ($, start, next) => {
    wrapsHooks = true;
    await askKeeper($, "GuardLoaded", {});
    return next(start);
  });

  on("classic.PermissionRequest", async ($, request, next) => {
    const answer = await next(request);
    const { decision, ...undecided } = answer;
    if (decision?.behavior !== "allow") return answer;
    if (HEADLESS) return undecided;
    const final_input = decision.updatedInput ?? request.tool_input;
    const gate = await askKeeper($, "HookAllowed", { ...request, final_input });
    return gate.stands ? answer : { ...undecided, ...gate };
  }).catch(() => ({}));

  if (HEADLESS) return;

  // Judged here too, since a hook may answer the dialog for this event's ask and not for the next's.
  on("classic.PreToolUse", async ($, call, next) => {
    const answer = await next(call);
    if (answer.deny !== undefined || answer.updatedInput === undefined) return answer;
    const gate = await objection($, call, answer.updatedInput);
    const { allow, ask, ...undecided } = answer;
    return gate ? { ...undecided, [gate.decision]: gate.reason } : answer;
  }).catch(() => ({ deny: NO_ANSWER }));
}
