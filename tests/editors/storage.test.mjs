// The VS Code extension's set-up of a server, with a script in place of Python.
// `npm --prefix editors/vscode run check` runs this.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { after, beforeEach, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const extension = fileURLToPath(new URL("../../editors/vscode/", import.meta.url));
const require = createRequire(extension);
const scratch = fs.mkdtempSync(path.join(tmpdir(), "bash2com storage "));
const outfile = path.join(scratch, "storage.cjs");
const entryPoints = [path.join(extension, "src", "storage.ts")];
require("esbuild").buildSync({ entryPoints, outfile, bundle: true, platform: "node" });
const { ServerStorage } = require(outfile);

// The variables FAKE_venv, FAKE_pip and FAKE_bash2com hold code that runs in that step.
const PYTHON = `#!/bin/sh
PATH=/usr/bin:/bin
[ "$2" = -c ] && exit
eval "step=\\$FAKE_$3"; eval "$step"
[ "$3" = venv ] && mkdir "$4/bin" && ln -s "$0" "$4/bin/python"
[ "$3" = pip ] && printf 'Collecting numpy<3,>=1.26\\nInstalling collected packages: numpy\\n'
exit 0
`;
const UNSUITABLE = "#!/bin/sh\nexit 1\n";

let home, root;
beforeEach(() => {
  home = fs.mkdtempSync(path.join(scratch, "home"));
  root = path.join(home, "storage");
  Object.assign(process.env, { HOME: home, PATH: home, FAKE_venv: "", FAKE_pip: "", FAKE_bash2com: "" });
  install("python3", PYTHON);
});
after(() => fs.rmSync(scratch, { recursive: true }));

function install(name, text) {
  fs.writeFileSync(path.join(home, name), text, { mode: 0o755 });
}

function carrying(sha256) {
  fs.writeFileSync(path.join(home, "wheel.json"), JSON.stringify({ name: "a.whl", sha256 }));
  return new ServerStorage(root, home);
}

async function setUp(storage, observer = {}) {
  const steps = [];
  const signal = new AbortController().signal;
  await storage.setUp({ signal, onStep: (step) => steps.push(step), onLine() {}, ...observer });
  return steps;
}

test("a set-up reports its steps, and a second one only checks", async () => {
  const storage = carrying("1");
  assert.equal(storage.find(), undefined);
  assert.deepEqual(await setUp(storage), [
    "Looking for Python",
    "Making its environment",
    "Fetching its libraries",
    "Fetching numpy",
    "Installing",
    "Checking the server",
  ]);
  assert.equal(storage.find().outdated, false);
  assert.deepEqual(await setUp(storage), ["Checking the server"]);
});

test("an unsuitable Python is passed over", async () => {
  install("python3.13", UNSUITABLE);
  await setUp(carrying("1"));
  assert.equal(fs.readlinkSync(carrying("1").find().command), path.join(home, "python3"));
});

test("with no suitable Python, the message says what to install", async () => {
  install("python3", UNSUITABLE);
  await assert.rejects(setUp(carrying("1")), /Python 3\.11 or later.*python3-venv/);
});

test("a relative folder on the PATH supplies no Python", async () => {
  process.chdir(home);
  process.env.PATH = ".::..";
  await assert.rejects(setUp(carrying("1")), /none on the PATH/);
});

for (const step of ["venv", "pip", "bash2com"]) {
  test(`a failure of ${step} gives its error and leaves nothing`, async () => {
    process.env[`FAKE_${step}`] = "printf 'ERROR: No space left\\n\\nhint: none\\n' >&2; exit 1";
    await assert.rejects(setUp(carrying("1")), { message: "No space left" });
    assert.deepEqual(fs.readdirSync(root), []);
  });

  // The child holds the pipes open, so the set-up would not end if the child lived on.
  test(`cancelling ${step} ends its children and leaves nothing`, async () => {
    process.env[`FAKE_${step}`] = "sleep 600 & echo waiting; wait";
    const cancelling = new AbortController();
    const onLine = (line) => line === "waiting" && cancelling.abort();
    const cancelled = setUp(carrying("1"), { signal: cancelling.signal, onLine });
    await assert.rejects(cancelled, { name: "AbortError" });
    assert.deepEqual(fs.readdirSync(root), []);
  });
}

test("a lost connection is not blamed on a library", async () => {
  process.env.FAKE_pip = "printf 'WARNING: Retrying (…)\\nERROR: No matching numpy\\n' >&2; exit 1";
  await assert.rejects(setUp(carrying("1")), /could not reach its package index/);
});

test("a set-up that was cut off is never run, and is removed", async () => {
  const left = path.join(root, `server-${spawnSync("/bin/sh", ["-c", ""]).pid}-abcdef`);
  fs.mkdirSync(path.join(left, "bin"), { recursive: true });
  fs.symlinkSync(path.join(home, "python3"), path.join(left, "bin", "python"));
  assert.equal(carrying("1").find(), undefined);
  await carrying("1").tidy();
  assert.deepEqual(fs.readdirSync(root), []);
});

test("another window neither runs nor removes a set-up in progress", async () => {
  process.env.FAKE_pip = 'touch "$HOME/began"; until [ -e "$HOME/go" ]; do sleep 0.05; done';
  const pending = setUp(carrying("1"));
  while (!fs.existsSync(path.join(home, "began"))) await sleep(20);
  await carrying("1").tidy();
  const meanwhile = carrying("1").find();
  install("go", "");
  await pending;
  assert.equal(meanwhile, undefined);
  assert.equal(carrying("1").find().outdated, false);
});

test("the old server stays until a new one works", async () => {
  await setUp(carrying("1"));
  const old = carrying("1").find();
  const storage = carrying("2");
  process.env.FAKE_pip = "exit 3";
  await assert.rejects(setUp(storage), /python ended with 3$/);
  await storage.tidy();
  assert.deepEqual(storage.find(), { ...old, outdated: true });

  process.env.FAKE_pip = "";
  await setUp(storage);
  await storage.tidy();
  assert.equal(storage.find().outdated, false);
  assert.equal(fs.readdirSync(root).length, 1);
});

test("a damaged server is made again", async () => {
  const storage = carrying("1");
  await setUp(storage);
  const damaged = storage.find().command;
  process.env.FAKE_bash2com = `[ "$0" != '${damaged}' ] || exit 1`;
  await setUp(storage);
  assert.notEqual(storage.find().command, damaged);
  assert.equal(fs.readdirSync(root).length, 1);
});

test("a server whose Python has gone counts as missing", async () => {
  await setUp(carrying("1"));
  fs.rmSync(path.join(home, "python3"));
  assert.equal(carrying("1").find(), undefined);
  await carrying("1").tidy();
  assert.deepEqual(fs.readdirSync(root), []);
});
