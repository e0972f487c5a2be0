// Forwards opencode's callbacks to the daemon, where coedit/hosts/opencode.py translates them.
import { WHOSE, connect, findRoot } from "../socket.mjs";

// opencode fails a tool if a callback throws, even one that has already written its file.
const safely = (callback) => (input, output) => callback(input, output).catch(() => {});

export function attach({ directory, client }, { coedit }) {
  const place = findRoot(directory);
  if (!place) return {};
  const daemon = connect("opencode", place, coedit);
  const models = new Map();
  const calls = new Map();
  const send = (type, sessionID, fields) =>
    daemon.send({ type, sessionID, cwd: directory, model: models.get(sessionID), ...fields });

  // opencode does not wait for its bus events, so the next call does: a failed call must close before it starts.
  let reported = Promise.resolve();

  async function onEvent({ type, properties: { sessionID, part } }) {
    if (type === "session.idle") {
      const { footer } = await send(type, sessionID);
      if (footer) client.tui.showToast({ body: { message: footer, variant: "info" } }).catch(() => {});
    } else if (calls.has(part.callID)) {
      const call = calls.get(part.callID);
      calls.delete(part.callID);
      const error = String(part.state.error);
      const rejected = /^The user (rejected permission|has specified a rule)/.test(error);
      await send("tool.error", part.sessionID, { ...call, rejected, aborted: /aborted/i.test(error) });
    }
  }

  return {
    "chat.message": safely(async ({ sessionID }, { message, parts }) => {
      models.set(sessionID, message.model?.modelID);
      const prompt = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text).join("\n");
      await reported;
      const { notice } = await send("chat.message", sessionID, { prompt });
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}c`;
      if (notice) parts.push({ id, sessionID, messageID: message.id, type: "text", text: notice, synthetic: true });
    }),

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      await reported;
      const { decision, reason } = await send("tool.execute.before", sessionID, { tool, callID, args });
      if (decision === "block") throw new Error(reason);
      calls.set(callID, { tool, callID, args });
    },

    "tool.execute.after": safely(async ({ tool, sessionID, callID, args }, result) => {
      calls.delete(callID);
      const { lineStart, lineEnd } = result?.metadata?.display ?? {};
      const { notice } = await send("tool.execute.after", sessionID, { tool, callID, args, lineStart, lineEnd });
      if (notice && typeof result.output === "string") result.output += `\n\n${notice}`;
      else if (notice) result.content.push({ type: "text", text: notice });
    }),

    event: safely(async ({ event }) => {
      if (event.type !== "session.idle" && event.properties?.part?.state?.status !== "error") return;
      reported = reported.then(() => onEvent(event)).catch(() => {});
    }),

    dispose: safely(async () => {
      await reported;
      await Promise.all([...models.keys()].map((sessionID) => send("dispose", sessionID)));
    }),

    tool: {
      coedit_whose: {
        description: WHOSE.description,
        args: { path: WHOSE.path },
        execute: async ({ path }, { sessionID }) => (await send("coedit_whose", sessionID, { path })).text ?? WHOSE.silence,
      },
    },
  };
}
