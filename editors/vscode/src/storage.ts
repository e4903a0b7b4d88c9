import * as fs from "node:fs";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import * as path from "node:path";

import { isProgram } from "./locate";
import { findPython } from "./python";
import { run, type RunOptions } from "./run";

/** Written last, with the wheel's checksum in it. A folder without it is never run. */
const RECEIPT = "wheel.sha256";
const FOLDER = /^server-(\d+)-/;
const PYTHON = process.platform === "win32" ? "Scripts/python.exe" : "bin/python";
// `-I` keeps PYTHONPATH and the current folder from supplying modules.
const PIP = ["-I", "-m", "pip", "install", "--no-user", "--only-binary=:all:", "--no-input"];
const PIP_QUIETLY = ["--disable-pip-version-check", "--progress-bar=off"];
const CHECK = ["-I", "-m", "bash2com", "explain", "ls"];

export interface OwnServer {
  command: string;
  args: string[];
  /** Whether it came from another wheel than the one that the extension carries. */
  outdated: boolean;
}

export interface Observer {
  signal: AbortSignal;
  onStep(step: string): void;
  onLine(line: string): void;
}

/**
 * The extension's own servers: virtual environments made from the wheel in `dist`.
 * Windows share the storage, so each set-up has a folder of its own, named after its process.
 */
export class ServerStorage {
  private readonly wheel: { name: string; sha256: string };

  constructor(
    private readonly root: string,
    private readonly dist: string,
  ) {
    this.wheel = JSON.parse(fs.readFileSync(path.join(dist, "wheel.json"), "utf8"));
  }

  find(): OwnServer | undefined {
    const folder = this.current() ?? this.folders().find(isUsable);
    if (folder === undefined) {
      return undefined;
    }
    const outdated = receipt(folder) !== this.wheel.sha256;
    return { command: path.join(folder, PYTHON), args: ["-I", "-m", "bash2com.lsp"], outdated };
  }

  /** Make sure of a working server from the carried wheel. A failure leaves nothing behind. */
  async setUp({ signal, onStep, onLine }: Observer): Promise<void> {
    await mkdir(this.root, { recursive: true });
    const options = { cwd: this.root, signal, onLine };
    const check = (folder: string) => {
      onStep("Checking the server");
      return run(path.join(folder, PYTHON), CHECK, options);
    };

    for (let present; (present = this.current()); ) {
      try {
        return await check(present);
      } catch {
        signal.throwIfAborted();
        await remove(present);
      }
    }

    onStep("Looking for Python");
    const python = await findPython(options);
    const folder = await mkdtemp(path.join(this.root, `server-${process.pid}-`));
    try {
      // A killed pip leaves its downloads, so they go where they are removed with the rest.
      const downloads = path.join(folder, "tmp");
      await mkdir(downloads);
      const confined = { ...options, env: { TMPDIR: downloads } };
      onStep("Making its environment");
      await run(python, ["-I", "-m", "venv", folder], confined);
      await install(folder, path.join(this.dist, this.wheel.name), confined, onStep);
      await remove(downloads);
      await check(folder);
      await writeFile(path.join(folder, RECEIPT), this.wheel.sha256);
    } catch (error) {
      await remove(folder);
      throw error;
    }
  }

  /** Remove what a closed window left half done, and servers that are broken or replaced. */
  async tidy(): Promise<void> {
    const replaced = this.current() !== undefined;
    for (const folder of this.folders()) {
      const sha256 = receipt(folder);
      const spent = sha256
        ? !isUsable(folder) || (replaced && sha256 !== this.wheel.sha256)
        : !isAlive(Number(FOLDER.exec(path.basename(folder))?.[1]));
      if (spent) {
        await remove(folder);
      }
    }
  }

  private current(): string | undefined {
    return this.folders().find((each) => isUsable(each) && receipt(each) === this.wheel.sha256);
  }

  private folders(): string[] {
    const names = fs.existsSync(this.root) ? fs.readdirSync(this.root) : [];
    return names.filter((name) => FOLDER.test(name)).map((name) => path.join(this.root, name));
  }
}

async function install(
  folder: string,
  wheel: string,
  options: RunOptions,
  onStep: Observer["onStep"],
): Promise<void> {
  let retried = false;
  function onLine(line: string): void {
    options.onLine(line);
    const library = /^Collecting ([\w.-]+)/.exec(line)?.[1];
    if (library || line.startsWith("Installing collected")) {
      onStep(library ? `Fetching ${library}` : "Installing");
      retried = false;
    }
    retried ||= line.includes("WARNING: Retrying");
  }
  onStep("Fetching its libraries");
  try {
    await run(path.join(folder, PYTHON), [...PIP, ...PIP_QUIETLY, wheel], { ...options, onLine });
  } catch (error) {
    options.signal.throwIfAborted();
    // Without a network, pip's own error is that a library does not exist.
    throw retried ? new Error("Pip could not reach its package index") : error;
  }
}

function receipt(folder: string): string | undefined {
  const file = path.join(folder, RECEIPT);
  return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined;
}

/** An environment's Python is a link, which breaks when the system's is removed. */
function isUsable(folder: string): boolean {
  return Boolean(receipt(folder)) && isProgram(path.join(folder, PYTHON));
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** The receipt goes first, so that a removal that is cut off leaves no server to be run. */
async function remove(folder: string): Promise<void> {
  await rm(path.join(folder, RECEIPT), { force: true });
  await rm(folder, { recursive: true, force: true, maxRetries: 5 });
}
