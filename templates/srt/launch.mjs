// Runs one command in sandbox-runtime. Its arguments are the order, in JSON, and the command.
// The package's own `srt` command will not do: it names no refused host, and exits with 0 when a signal ends a command.
import { spawn } from "node:child_process";
import { appendFileSync, mkdtempSync, rmSync, writeSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { fileURLToPath } from "node:url";

const order = JSON.parse(process.argv[2]);
const workspace = process.cwd();
const runner = process.ppid;
const refused = new Set();

// The package guards dotfiles below the current folder, and on Linux puts placeholders there for those that are missing.
// In the workspace they would join a change, and a project's own .vscode or .gitmodules could not be edited.
process.chdir(fileURLToPath(new URL(".", import.meta.url)));

function noteRefusals(violations) {
  for (const { line } of violations) {
    const host = /^deny network-outbound ([\w.:[\]-]+) /.exec(line)?.[1];
    if (host && !refused.has(host)) {
      refused.add(host);
      appendFileSync(order.refusals, `${host}\n`);
    }
  }
}

function endWithTheRunner() {
  if (process.ppid !== runner) {
    process.kill(0, "SIGTERM");
    setTimeout(() => process.kill(0, "SIGKILL"), 2000);
  }
}

// Returns the folder that has a Unix socket for each port of the job's private loopback, if it has any.
function startBridges() {
  const bridges = Object.values(order.bridges);
  if (!bridges.length) return undefined;
  const folder = mkdtempSync(`${tmpdir()}/ralphkit-`);
  const started = bridges.map(([program, ...words]) => spawn(program, words, { cwd: folder, stdio: "ignore" }));
  process.on("exit", () => {
    started.forEach((bridge) => bridge.kill());
    rmSync(folder, { recursive: true, force: true });
  });
  return folder;
}

function run(script, bridges) {
  // The script starts outside the sandbox, so the command's own variables keep their disguise until enter.sh.
  const passed = Object.entries(process.env).filter(([name]) => name === "PATH" || name.startsWith("RALPHKIT_"));
  const env = { ...Object.fromEntries(passed), RALPHKIT_SRT_COMMAND: process.argv[3], RALPHKIT_SRT_BRIDGES: bridges };
  const child = spawn("/bin/sh", ["-c", `exec ${script}`], { cwd: workspace, env, stdio: "inherit" });
  process.on("SIGTERM", () => child.kill("SIGTERM"));
  setInterval(endWithTheRunner, 250);
  return new Promise((resolve, reject) => {
    child.on("error", reject);
    child.on("exit", (code, signal) => resolve(code ?? 128 + constants.signals[signal]));
  });
}

let code = 126;
try {
  const { SandboxManager } = await import(order.library);
  await SandboxManager.initialize(order.settings);
  SandboxManager.getSandboxViolationStore().subscribe(noteRefusals);
  // On Linux the way to the proxy is a socket in /tmp, which is hidden like all else that is not listed.
  const { filesystem } = order.settings;
  const bridges = startBridges();
  const allowRead = [...filesystem.allowRead, ...[SandboxManager.getLinuxHttpSocketPath(), bridges].filter(Boolean)];
  const script = await SandboxManager.wrapWithSandbox(order.entry, order.shell, { filesystem: { ...filesystem, allowRead } });
  code = await run(script, bridges);
  // A connection that stays open must not hold up the result.
  await Promise.race([SandboxManager.reset(), new Promise((resolve) => setTimeout(resolve, 1000))]);
} catch (error) {
  writeSync(2, `srt: ${error.message}\n`);
}
if (refused.size) {
  writeSync(2, `\n${order.refusal.replace("{}", [...refused].join(", "))}\n`);
}
process.exit(code);
