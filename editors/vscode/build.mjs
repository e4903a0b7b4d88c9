// Fills dist/ with what the package carries: the extension, the server's wheel and its identity.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";

import { buildSync } from "esbuild";

fs.rmSync("dist", { recursive: true, force: true });
const python = process.platform === "win32" ? "py" : "python3";
const wheeling = ["-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", "dist", "../.."];
execFileSync(python, wheeling, { stdio: "inherit" });

const [name] = fs.readdirSync("dist");
const sha256 = createHash("sha256").update(fs.readFileSync(`dist/${name}`)).digest("hex");
fs.writeFileSync("dist/wheel.json", JSON.stringify({ name, sha256 }));

buildSync({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  platform: "node",
  external: ["vscode"],
});
