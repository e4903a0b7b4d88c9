import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";

const NAME = process.platform === "win32" ? "bash2com-lsp.exe" : "bash2com-lsp";

/** Expand `~`, and take a relative path from `root`. */
export function absolute(name: string, root: string | undefined): string {
  return path.resolve(root ?? homedir(), name.replace(/^~(?=$|[\\/])/, homedir));
}

/** The server's path: the configured one if there is one, else the first that is installed. */
export function locateServer(configured: string, root: string | undefined): string | undefined {
  if (configured && configured !== path.basename(configured)) {
    return [absolute(configured, root)].find(isProgram);
  }
  return locateAll(configured || NAME)[0];
}

/** Each installed program of this name, in the order of the PATH. */
export function locateAll(name: string): string[] {
  // An editor started from the desktop often lacks pipx's folder on its PATH.
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  folders.push(path.join(homedir(), ".local", "bin"));
  // A relative entry would let whatever folder is open supply the program.
  const trusted = new Set(folders.filter((folder) => path.isAbsolute(folder)));
  return [...trusted].map((folder) => path.join(folder, name)).filter(isProgram);
}

export function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
