// The hook client for hosts that load JavaScript. It keeps its own deadline and never throws.
import { execFile } from "node:child_process";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";

const EVENT_MS = 2000;
const START_MS = 5000;
const MAX_MISSED = 1000;
// What the record of a missed event keeps. Prompts, commands and file text stay out.
const KEPT = /^(host|type|session|cwd|model|tool|toolName|path|filePath|workdir|.*I[dD])$/;

/** The working tree around `cwd` that belongs to `store`, if there is one. */
export function findRoot(cwd, store) {
  for (let folder = fs.realpathSync(cwd); ; folder = path.dirname(folder)) {
    try {
      let git = path.join(folder, ".git");
      const follow = (file, from) => path.resolve(from, fs.readFileSync(file, "utf8").replace(/^gitdir: |\r?\n$/g, ""));
      if (fs.statSync(git).isFile()) git = follow(git, folder);
      if (fs.existsSync(path.join(git, "commondir"))) git = follow(path.join(git, "commondir"), git);
      const found = path.join(fs.realpathSync(git), "coedit");
      if (fs.existsSync(path.join(found, "installed"))) return !store || found === store ? { root: folder, store: found } : undefined;
    } catch {}
    if (folder === path.dirname(folder)) return undefined;
  }
}

function exchange(store, request, ms) {
  return new Promise((resolve, reject) => {
    // A copied repository carries the original's link, and anyone may make a socket in a shared folder.
    const address = fs.readlinkSync(path.join(store, "socket"));
    const { ino, uid } = fs.statSync(store, { bigint: true });
    if (path.basename(address) !== `${ino}.sock` || BigInt(fs.statSync(address).uid) !== uid) throw new Error("absent");
    const socket = net.connect(address);
    // If it was the host that stalled, the answer is waiting, and is read before an immediate runs.
    const timer = setTimeout(() => setImmediate(finish, reject, new Error("late")), ms);
    const finish = (how, value) => (clearTimeout(timer), socket.destroy(), how(value));
    let text = "";
    socket.setEncoding("utf8");
    socket.on("data", (chunk) => (text += chunk).endsWith("\n") && finish(resolve, text));
    socket.on("error", (error) => finish(reject, error));
    socket.on("close", () => finish(reject, new Error("absent")));
    socket.write(`${JSON.stringify(request)}\n`);
  }).then(JSON.parse);
}

function slim(key, value) {
  if (typeof value !== "string") return value;
  if (key === "command") return "unheard"; // An unknown command may write.
  if (key === "patchText") return value.match(/^\s*\*\*\* .*/gm)?.join("\n") ?? "";
  return KEPT.test(key) ? value.slice(0, 100000) : "";
}

function leaveRecord(store, host, payload, time) {
  try {
    const folder = path.join(store, "missed");
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (fs.readdirSync(folder).length >= MAX_MISSED) return;
    const name = path.join(folder, `${BigInt(Date.now()) * 1000000n + (process.hrtime.bigint() % 1000000n)}-${process.pid}`);
    fs.writeFileSync(`${name}.part`, JSON.stringify({ host, payload, time }, slim));
    fs.renameSync(`${name}.part`, `${name}.json`);
  } catch {}
}

export function connect(host, { root, store }, coedit) {
  let starting;

  /** Runs a `coedit` command and gives what it printed. */
  const run = (args, cwd = root, timeout = 60000) =>
    new Promise((resolve) => {
      const done = (error, out, err) => resolve(`${out}${err}`.trimEnd() || (error ? `coedit failed: ${error.message}` : ""));
      execFile(coedit[0], [...coedit.slice(1), ...args], { cwd, timeout, maxBuffer: 2 ** 26 }, done).stdin?.end();
    });

  async function request(body) {
    const began = Date.now();
    try {
      return await exchange(store, { root, ...body }, EVENT_MS);
    } catch (error) {
      if (error.message === "late") throw error;
      starting ??= run(["daemon", "start"], root, START_MS).finally(() => (starting = undefined));
      await starting;
      return await exchange(store, { root, ...body }, Math.max(began + START_MS - Date.now(), 500));
    }
  }

  /** Reports one event. The reply is empty if there is none in time. */
  async function send(payload) {
    const time = Date.now() / 1000;
    if (!fs.existsSync(path.join(store, "installed"))) return {};
    try {
      return JSON.parse((await request({ op: "hook", host, payload })).out || "{}");
    } catch {
      leaveRecord(store, host, payload, time);
      return {};
    }
  }

  const footer = () => exchange(store, { op: "status", root }, EVENT_MS).then((status) => status.footer, () => "");
  return { send, footer, run };
}

export const WHOSE = {
  description:
    "Who wrote each uncommitted line of a file: human, agent, both or unknown. With no path, a summary of every changed file. Read-only.",
  path: { type: "string", description: "The file; empty for all changed files" },
  silence: "coedit did not answer. The user can check it with: coedit doctor",
};
