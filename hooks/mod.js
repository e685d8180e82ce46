// offhand's mod for Claude Code. It passes events to offhand/hooks/mod.py, and does what the replies say.
// Without a reply, Claude Code does what it would have done.

// Setup writes the command into its copy of this file. The plugin works it out.
const INSTALLED_COMMAND = null;
const CLIENTS_KEYS = { ANTHROPIC_API_KEY: "", ANTHROPIC_AUTH_TOKEN: "", CLAUDE_CODE_OAUTH_TOKEN: "" };
// By name, since a pattern would have the client stop here for every other tool too.
const TOOLS_WITH_PATHS = [
  "mcp__offhand__delegate",
  "mcp__offhand__research",
  "mcp__offhand__implement",
  "mcp__plugin_offhand_offhand__delegate",
  "mcp__plugin_offhand_offhand__research",
  "mcp__plugin_offhand_offhand__implement",
];
const NOTE = /^offhand: this note stands for the conversation/;

let wanted = {}; // What the project's grant and the settings ask for.
let movedWindow = false;
let timer;
let activity = 0; // Counts turns and compactions, so that a late reply is known to be stale.
let prepared; // The note that the timer has ready.

export function register(on) {
  on("command.run", { command: "off" }, off);
  on("classic.StopFailure", refused);
  on("tool.call", { tool: "Agent", subagent_type: "Explore" }, explore);
  on("tool.call", { tool: TOOLS_WITH_PATHS }, addCheckout);
  on("session.compact", compact);
  on("session.start", async ($, e, next) => {
    await $.command.register({
      name: "off",
      description: "Hand a task to offhand's cheap models, with no quota used",
      argumentHint: "[TASK]",
    });
    // Without the session's facts, since asking about the server would make the first prompt wait for it.
    wanted = await send($, { event: "start", cwd: e.cwd }).catch(() => ({}));
    // These run in every turn, so they are there only where they are needed.
    if (wanted.notes) on("ui.render", { component: "UserMessage", props: { text: NOTE, isExpanded: false } }, foldNote);
    if (wanted.sooner) {
      on("classic.SessionStart", resumed);
      on("turn.start", noteActivity);
      on("turn.complete", turnEnded);
      on("session.end", noteActivity);
      lowerWindow($).catch(ignore);
    }
    return next(e);
  });
}

async function off($, e, next) {
  stopTimer();
  let whenInterrupted = "STOPPED before it began.";
  const show = (progress) => {
    $.ui.status(progress.status);
    whenInterrupted = progress.whenInterrupted;
  };
  try {
    const fields = { words: e.args, messages: await $.session.messages({ as: "api" }) };
    const reply = await ask($, "off", fields, show);
    return { text: reply.text ?? "FAIL offhand gave no reply. Run `offhand doctor`.", exitCode: reply.exitCode ?? 1 };
  } catch (error) {
    if (next.signal.aborted) return { text: whenInterrupted, exitCode: 130 };
    return { text: `FAIL Run \`offhand doctor\`. ${error.message}`, exitCode: 1 };
  } finally {
    $.ui.status(undefined);
    watch($);
  }
}

async function refused($, e, next) {
  if (!e.agent_id) {
    const { rateLimits } = await $.session.usage();
    const { line } = await ask($, "refused", { error: e.error, limits: rateLimits });
    if (line) $.ui.log(line);
  }
  return next(e);
}

async function explore($, e, next) {
  const started = Date.now();
  const verdict = await $.tool.check({ tool: "Agent", input: e }); // This hook runs before the client's own check.
  const { text, line } = await ask($, "explore", { cwd: await $.session.cwd(), tool_input: e, verdict });
  if (!text) return next(e);
  $.ui.log(line);
  const usage = {
    input_tokens: 0,
    output_tokens: 0,
    cache_creation_input_tokens: null,
    cache_read_input_tokens: null,
    server_tool_use: null,
    service_tier: null,
    cache_creation: null,
  };
  const result = {
    status: "completed",
    agentId: "offhand",
    agentType: "Explore",
    canContinueAgent: false,
    prompt: e.prompt,
    content: [{ type: "text", text }],
    totalToolUseCount: 0,
    totalDurationMs: Date.now() - started,
    totalTokens: 0,
    usage,
  };
  return { result };
}

// A subagent in its own worktree shares the server, whose roots name the main checkout.
async function addCheckout($, e, next) {
  const checkout = e.agentId ? await $.session.cwd() : await $.session.root();
  return next({ ...e, checkout });
}

// Compaction.

async function compact($, e, next) {
  if (e.agentId) return next(e);
  const ready = prepared;
  if (e.trigger !== "precompute") stopTimer();
  const reply = ready ?? (await askForNote($, e.trigger, e.instructions));
  if (reply.line) $.ui.log(reply.line);
  if (reply.skip) return { skip: reply.skip };
  if (!reply.note) return next(e);
  return { messages: [{ role: "user", text: reply.note, toolUses: [] }] };
}

// The client would draw all of the note, as if the person had typed it.
function foldNote($, e, next) {
  return next({ ...e, props: { ...e.props, text: "offhand's note of the conversation (ctrl+o shows it)" } });
}

async function askForNote($, trigger, instructions) {
  const { context } = await $.session.usage({ breakdown: "summary" });
  const messages = await $.session.messages({ as: "api" });
  return ask($, "compact", { trigger, instructions, context, messages, moved_window: movedWindow });
}

async function lowerWindow($) {
  const { context } = await $.session.usage({ breakdown: "summary" });
  const { window } = await ask($, "threshold", { window: context.breakdown.rawMaxTokens });
  if (window) {
    await $.env.set("CLAUDE_CODE_AUTO_COMPACT_WINDOW", String(window));
    movedWindow = true;
  }
}

function turnEnded($, e, next) {
  if (!e.agentId) watch($);
  return next(e);
}

function resumed($, e, next) {
  if (e.context_tokens) watch($, { tokens: e.context_tokens, idle: e.seconds_since_last_response });
  return next(e);
}

function watch($, known = {}) {
  if (wanted.sooner) setTimer($, known).catch(ignore); // Not awaited, so that nothing waits for it.
}

async function setTimer($, known) {
  const mine = stopTimer();
  const { context, promptCache } = await $.session.usage();
  const { seconds } = await ask($, "measure", { tokens: context.tokens, expires: promptCache?.expiresAt, ...known });
  if (seconds === undefined || mine !== activity) return;
  timer = $.clock.after(seconds * 1000, () => compactUnasked($, mine).catch(ignore));
}

// The note comes first, so that a failed one leaves no compaction for the premium model to finish.
async function compactUnasked($, mine) {
  const reply = await askForNote($, "timer");
  if (!reply.note || mine !== activity) return;
  prepared = reply;
  await $.command.run({ command: "compact" }).finally(stopTimer);
}

function noteActivity($, e, next) {
  if (!e.agentId) stopTimer();
  return next(e);
}

function stopTimer() {
  timer?.cancel();
  prepared = undefined;
  return ++activity;
}

// Reaching Python. It prints a line of JSON for each report of progress, and then one for its reply.

async function ask($, event, fields, onProgress) {
  return send($, { event, ...(await sessionFacts($)), ...fields }, onProgress);
}

async function send($, event, onProgress = ignore) {
  const child = $.process.spawn({ argv: await command($), env: CLIENTS_KEYS, input: JSON.stringify(event) });
  let reply = {};
  let unfinished = "";
  for await (const { stream, text } of child) {
    if (stream !== "stdout") continue;
    const lines = (unfinished + text).split("\n");
    unfinished = lines.pop();
    for (const message of lines.map((line) => JSON.parse(line))) {
      if (message.progress) onProgress(message.progress);
      else reply = message;
    }
  }
  return reply;
}

async function sessionFacts($) {
  let server = await $.mcp.connect("offhand");
  if (server.reason === "failed") {
    await $.clock.sleep(500); // It also says so while a session that has just started is still listing its servers.
    server = await $.mcp.connect("offhand");
  }
  const prefix = `mcp__${server.server?.replaceAll(":", "_")}__`;
  const verdict = (tool, input) => $.tool.check({ tool, input }).catch(() => ({})); // It may have no such tool.
  return {
    cwd: await $.session.root(),
    session_id: await $.session.id(),
    transcript_path: (await $.session.info()).transcriptPath,
    server,
    verdicts: {
      research: await verdict(`${prefix}research`, {}),
      implement: await verdict(`${prefix}implement`, {}),
      write: await verdict("Write", { file_path: "file", content: "" }),
    },
  };
}

async function command($) {
  if (INSTALLED_COMMAND) return INSTALLED_COMMAND;
  const { CLAUDE_PLUGIN_ROOT: root, CLAUDE_PLUGIN_DATA: data } = await $.process.hookEnv();
  return [`${data}/venv/bin/python`, "-IS", `${root}/hooks/run.py`, "mod", "plugin", root];
}

function ignore() {}
