import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

const ERROR = /^\w*error: /i;

export interface RunOptions {
  cwd: string;
  signal: AbortSignal;
  env?: NodeJS.ProcessEnv;
  onLine(line: string): void;
}

/** Run a program to its end. A failure throws its last error, and an abort ends its children too. */
export async function run(program: string, args: string[], options: RunOptions): Promise<void> {
  const { cwd, signal, env, onLine } = options;
  signal.throwIfAborted();
  const grouped = process.platform !== "win32";
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
    detached: grouped,
    windowsHide: true,
  });
  let lastError = "";
  createInterface(child.stdout).on("line", onLine);
  createInterface(child.stderr).on("line", (line) => {
    onLine(line);
    // Hints may follow an error, and do not replace it.
    if (ERROR.test(line) || (line.trim() && !ERROR.test(lastError))) {
      lastError = line;
    }
  });
  const stop = () => {
    if (child.pid !== undefined && child.exitCode === null && child.signalCode === null) {
      process.kill(grouped ? -child.pid : child.pid, "SIGKILL");
    }
  };
  signal.addEventListener("abort", stop);
  try {
    const [status, killedBy] = await once(child, "close");
    signal.throwIfAborted();
    if (status !== 0) {
      const reason = lastError.replace(/^error: /i, "");
      throw new Error(reason || `${program} ended with ${status ?? killedBy}`);
    }
  } finally {
    signal.removeEventListener("abort", stop);
  }
}
