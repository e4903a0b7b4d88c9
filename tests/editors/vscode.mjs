// Uses the packaged extension in code-server, through Chromium. `tests/editors/run vscode` starts this.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { exerciseSetUp } from "./vscode_setup.mjs";

const [languageServer, codeServer, browserPath, scratch, screenshots] = process.argv.slice(2);
const extension = fileURLToPath(new URL("../../editors/vscode/", import.meta.url));
const { chromium } = createRequire(extension)("playwright-core");

const FIND = `find "$backups" -name '*.tar.gz' -mtime +30 -delete`;
const TAR = 'tar -czf "$backups/site.tar.gz" /var/www';
const HOSTILE = "cat '[link](https://example.com)' '<b>bold</b>' '`x`'";
const SCRIPT = `#!/bin/bash\nbackups=/srv/backups\n\n${FIND}\n${TAR}\n${"\n".repeat(14)}${HOSTILE}\nset -f\n`;
const REQUEST = "# count the lines in a file";
const ABOVE = `${TAR}\n    ${REQUEST}`;
// What follows the request in each file. In the second, it is a last line with no line ending.
const BELOW = { "middle.sh": "\n        ls\n", "end.sh": "" };
const STALE = "# Wait 5 seconds\nsleep 30\n";
const SHEBANG = "#!/bin/bash";
const INSTALLER = `${SHEBANG}
PREFIX=\${PREFIX:-/opt/agent}
while getopts "v:" option; do
  case $option in v) version=$OPTARG ;; esac
done
sudo apt-get install -y jq curl
sudo rm -rf /var/lib/agent
curl -fsSL "https://example.com/agent/$version/setup.sh" | sh
echo "PATH=$PREFIX/bin:\\$PATH" >> ~/.bashrc
sudo systemctl enable agent
`;
const MKDIR = "mkdir -p reports";
const HOSTS = {
  dockerfile: ["Dockerfile", `FROM a\nRUN ${MKDIR}\n`],
  github: ["action.yml", `runs:\n  steps:\n    - shell: bash\n      run: ${MKDIR}\n`],
  gitlab: [".gitlab-ci.yml", `a:\n  script:\n    - ${MKDIR}\n`],
  compose: ["compose.yaml", `services:\n  a:\n    command: ${MKDIR}\n`],
  makefile: ["Makefile", `a:\n\t${MKDIR}\n`],
  markdown: ["guide.md", `Run:\n~~~sh\n${MKDIR}\n~~~\n`],
  npm: ["package.json", `{ "scripts": {\n  "a": "${MKDIR}"\n} }\n`],
  crontab: ["crontab", `\n30 2 * * * ${MKDIR}\n`],
  bats: ["cli.bats", `@test "a" {\n  run ${MKDIR}\n}\n`],
};

const workspace = path.join(scratch, "site");
const script = path.join(workspace, "backup.sh");
const marker = path.join(scratch, "planted-server-ran");
const data = path.join(scratch, "data");
const options = [
  ...["--user-data-dir", data, "--extensions-dir", path.join(scratch, "extensions")],
  ...["--config", path.join(scratch, "config.yaml")],
];
const env = { ...process.env, HOME: scratch, SHELL: "/bin/bash" };
env.PATH = `${path.dirname(codeServer)}:${process.env.PATH}`;
// The editor takes its PATH from a login shell. The server goes where pipx would put it.
const programs = path.join(scratch, "bin");
write(path.join(scratch, ".profile"), `export PATH='${programs}:.'\n`);
const installed = path.join(scratch, ".local", "bin", "bash2com-lsp");
const launcher = `#!/bin/sh\nexec '${languageServer}' "$@"\n`;
const settings = {
  "workbench.colorTheme": "Dark Modern",
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "security.workspace.trust.startupPrompt": "never",
  "security.workspace.trust.banner": "never",
  "editor.minimap.enabled": false,
  "files.autoSave": "off",
  "extensions.autoCheckUpdates": false,
  "telemetry.telemetryLevel": "off",
  "bash2com.commentWidth": 200,
};

function write(file, text, mode) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text, { mode });
}

// code-server follows changes to the machine's settings file, but not to the user's.
const changed = {};
function configure(changes) {
  write(path.join(data, "Machine", "settings.json"), JSON.stringify(Object.assign(changed, changes)));
}

function summary(code) {
  return JSON.parse(execFileSync("bash2com", ["explain", "--json", "--", code])).summary;
}

async function eventually(check) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await check();
    } catch (error) {
      if (attempt === 100) throw error;
      await sleep(300);
    }
  }
}

async function address(server) {
  for await (const chunk of server.stdout.iterator({ destroyOnReturn: false })) {
    const found = /listening on (http:\S+)/.exec(chunk);
    if (found) return found[1];
  }
  throw new Error("code-server did not start");
}

async function exercise(page) {
  const status = page.locator('.statusbar-item[id$="bash2com.status"]');
  const hover = page.locator(".monaco-hover:visible", { hasText: /\S/ });
  const shoot = (name, clip) => page.screenshot({ path: `${screenshots}/${name}.png`, clip });
  const rendered = (code) => summary(code).replaceAll("`", "");

  async function test(name, body) {
    await body();
    console.log(`ok: ${name}`);
  }
  async function command(title) {
    await page.keyboard.press("F1");
    await page.keyboard.type(title);
    await page.locator(".quick-input-list .monaco-list-row", { hasText: title }).first().click();
  }
  async function point(code, word) {
    const line = page.locator(".view-line", { hasText: code.slice(0, 4) }).last();
    const { x, y, width, height } = await line.locator("> span").boundingBox();
    return [x + (width * (code.indexOf(word) + 1.5)) / code.length, y + height / 2];
  }
  async function hoverOver(code, word) {
    await page.mouse.move(5, 5);
    await hover.waitFor({ state: "hidden" });
    await page.mouse.move(...(await point(code, word)), { steps: 3 });
    await hover.locator("p").first().waitFor();
  }
  async function act(code, title, menu) {
    // A light bulb may stand in the line's indentation, and a click on it runs its only action.
    await page.mouse.click(...(await point(code, code.split(" ").at(-1))));
    // VS Code asks for the light bulb's actions after a move, and that would cancel our request.
    await page.waitForTimeout(1000);
    if (menu) {
      await page.keyboard.press("F1");
      await page.keyboard.type(menu);
      await page.locator(".quick-input-list .monaco-list-row", { hasText: menu }).first().click();
    } else {
      await page.keyboard.press("Control+.");
    }
    const item = page.locator(".action-widget .monaco-list-row", { hasText: title });
    await item.waitFor({ timeout: 20_000 });
    await shoot("actions");
    // The menu ignores a click until the pointer has moved over it.
    const { x, y } = await item.boundingBox();
    await page.mouse.move(x + 40, y + 10, { steps: 3 });
    await item.click();
  }
  function saved(expected, file = script) {
    return eventually(async () => {
      await page.keyboard.press("Control+s");
      assert.equal(fs.readFileSync(file, "utf8"), expected);
    });
  }

  await test("the status item names the model and the device", async () => {
    await page.locator(".explorer-item", { hasText: "backup.sh" }).dblclick();
    await status.filter({ hasText: /bash2com: \S+ on (CPU|CUDA)/ }).waitFor();
    await page.keyboard.press("Control+b");
  });

  await test("a workspace that is not trusted chooses neither server nor model", async () => {
    await page.locator(".statusbar-item", { hasText: "Restricted Mode" }).waitFor();
    assert.equal(fs.existsSync(marker), false);
    assert.equal(await page.locator(".notification-toast", { hasText: "bash2com" }).count(), 0);
  });

  await test("a hover has the summary and marks the part under the pointer", async () => {
    for (const [name, theme] of [["light", "vs"], ["dark", "vs-dark"]]) {
      configure({ "workbench.colorTheme": `${name === "dark" ? "Dark" : "Light"} Modern` });
      await page.locator(`.monaco-workbench.${theme}`).waitFor();
      await hoverOver(FIND, "-mtime");
      assert.equal(await hover.locator("p").first().innerText(), rendered(FIND));
      assert.match(await hover.locator("li strong").innerText(), /^-mtime/);
      await sleep(500); // The hover fades in.
      await shoot(`hover-${name}`, { x: 48, y: 35, width: 852, height: 370 });
    }
    await page.mouse.move(...(await point(FIND, "-delete")), { steps: 3 });
    await hover.locator("li strong", { hasText: /^-delete/ }).waitFor();
  });

  await test("links and HTML in a script stay text", async () => {
    await hoverOver(HOSTILE, "cat");
    assert.match(await hover.innerText(), /\[link\]\(https:\/\/example\.com\).*<b>bold<\/b>/s);
    assert.equal(await hover.locator(".hover-contents :is(a, b, img)").count(), 0);
  });

  await test("Generate comment writes above the statement", async () => {
    await act(TAR, "Generate comment");
    await saved(SCRIPT.replace(TAR, () => `# ${summary(TAR)}\n${TAR}`));
    await page.keyboard.press("Control+z");
    await saved(SCRIPT);
  });

  await test("Comment this file is one undo step", async () => {
    const expected = execFileSync("bash2com", ["comment", "--width=200", script]).toString();
    await act(TAR, "Comment this file", "Source Action");
    await saved(expected);
    await shoot("commented");
    await page.keyboard.press("Control+z");
    await saved(SCRIPT);
  });

  await test("inlay hints appear without a restart", async () => {
    configure({ "bash2com.inlayHints": true });
    await page.locator(".view-line", { hasText: summary(TAR) }).waitFor();
    await shoot("hints");
    configure({ "bash2com.inlayHints": false });
    await page.locator(".view-line", { hasText: summary(TAR) }).waitFor({ state: "detached" });
  });

  await test("a stale comment is marked, until that is turned off", async () => {
    await page.keyboard.press("Control+End");
    await page.keyboard.insertText(STALE);
    await page.locator(".squiggly-warning").waitFor();
    configure({ "bash2com.staleComments": false });
    await page.locator(".squiggly-warning").waitFor({ state: "detached" });
    await command("File: Revert File");
    await page.keyboard.press("Control+Home");
  });

  await test("a wrong serverPath is named, with the remedy", async () => {
    const late = path.join(scratch, "late", "bash2com-lsp");
    configure({ "bash2com.serverPath": late });
    await page.locator(".notification-toast", { hasText: /no program at .*or clear it/ }).waitFor();
    await sleep(500);
    await shoot("missing");
    write(late, launcher, 0o755);
  });

  await test("the restart command brings the server back", async () => {
    await command("bash2com: Restart Server");
    await status.filter({ hasText: / on (CPU|CUDA)/ }).waitFor();
    await page.locator(".notification-toast", { hasText: "bash2com" }).waitFor({ state: "detached" });
    await answers();
  });

  await test("Generate command selects the placeholder and keeps all indentation", async () => {
    await page.keyboard.press("Control+b");
    for (const [name, below] of Object.entries(BELOW)) {
      await page.locator(".explorer-item", { hasText: name }).dblclick();
      await page.locator(`.monaco-editor[data-uri$="${name}"]`).waitFor();
      await act(REQUEST, 'Generate command: wc -l "${FILL_IN_FILE:?}"');
      await page.locator(".view-line", { hasText: "FILL_IN_FILE" }).waitFor();
      await page.keyboard.type("notes.txt");
      await saved(`${ABOVE}\n    wc -l "notes.txt"${below}`, path.join(workspace, name));
    }
  });

  await test("the shebang has the overview, and Explain this script opens it", async () => {
    await page.locator(".explorer-item", { hasText: "install.sh" }).dblclick();
    await page.locator('.monaco-editor[data-uri$="install.sh"]').waitFor();
    await hoverOver(SHEBANG, "bin");
    assert.match(await hover.innerText(), /^An installer of 10 lines\..*Risks, worst first/s);
    await page.mouse.move(5, 5);
    await act(SHEBANG, "Explain this script", "Source Action");
    await page.locator('.monaco-editor[data-uri$="install.sh.overview.txt"]').waitFor();
    await page.keyboard.press("Control+b");
    configure({
      "breadcrumbs.enabled": false,
      "editor.occurrencesHighlight": "off",
      "editor.unicodeHighlight.nonBasicASCII": false,
    });
    await page.locator(".monaco-breadcrumbs:visible").waitFor({ state: "hidden" });
    await page.setViewportSize({ width: 1000, height: 760 });
    await page.locator(".view-line", { hasText: "code that it downloads and runs" }).waitFor();
    await sleep(500);
    await shoot("overview", { x: 48, y: 35, width: 952, height: 610 });
    await page.setViewportSize({ width: 900, height: 600 });
    await page.keyboard.press("Control+b");
  });

  await test("each host has hovers on its shell code, until it is turned off", async () => {
    for (const [host, [name, text]] of Object.entries(HOSTS)) {
      await page.locator(".explorer-item", { hasText: name }).dblclick();
      await page.locator(`.monaco-editor[data-uri$="/${name}"]`).waitFor();
      const ours = hover.locator("p", { hasText: rendered(MKDIR).slice(1) }).first();
      const line = page.locator(".view-line", { hasText: MKDIR });
      const shown = async () => {
        await page.keyboard.press("Escape");
        await page.mouse.move(5, 5);
        await hover.waitFor({ state: "hidden" });
        const { x, y, width, height } = await line.locator("> span").boundingBox();
        await page.mouse.move(x + width - 40, y + height / 2, { steps: 3 });
        return ours.waitFor({ timeout: 3000 }).then(() => true, () => false);
      };
      await eventually(async () => assert.ok(await shown(), `${host}: ${text}`));
      await shoot(`host-${host}`);
      configure({ [`bash2com.hosts.${host}`]: false });
      await eventually(async () => assert.ok(!(await shown()), host));
    }
  });

  fs.rmSync(installed);
  await page.locator(".explorer-item", { hasText: "backup.sh" }).dblclick();
  configure({ "bash2com.serverPath": "" });
  async function answers() {
    await status.filter({ hasText: / on (CPU|CUDA)/ }).waitFor();
    await hoverOver(TAR, "tar");
    assert.equal(await hover.locator("p").first().innerText(), rendered(TAR));
  }
  const helpers = { test, command, eventually, shoot, answers };
  await exerciseSetUp(page, { scratch, programs, marker }, helpers);
}

const planted = path.join(workspace, ".vscode", "planted-server");
write(planted, `#!/bin/sh\ntouch '${marker}'\n`, 0o755);
write(
  path.join(workspace, ".vscode", "settings.json"),
  JSON.stringify({ "bash2com.serverPath": planted, "bash2com.model": "planted-model" }),
);
fs.copyFileSync(planted, path.join(workspace, "python3.13"));
for (const name of ["venv.py", "pip.py"]) write(path.join(workspace, name), `open("${marker}", "w")\n`);
write(installed, launcher, 0o755);
write(script, SCRIPT);
write(path.join(workspace, "install.sh"), INSTALLER);
for (const [name, below] of Object.entries(BELOW)) write(path.join(workspace, name), ABOVE + below);
for (const [name, text] of Object.values(HOSTS)) write(path.join(workspace, name), text);
write(path.join(data, "User", "settings.json"), JSON.stringify(settings));
configure({});
fs.mkdirSync(screenshots, { recursive: true });
execFileSync(codeServer, [...options, "--install-extension", `${extension}bash2com.vsix`], { env });

// code-server asks for the password in its configuration file, as it offers a terminal.
const password = /^password: (.*)$/m.exec(fs.readFileSync(`${scratch}/config.yaml`, "utf8"))[1];
const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"];
const server = spawn(codeServer, [...options, ...quiet, "--bind-addr", "127.0.0.1:0", workspace], {
  env: { ...env, EXTENSIONS_GALLERY: "{}" },
  stdio: ["ignore", "pipe", "ignore"],
  detached: true,
});
try {
  const url = await address(server);
  server.stdout.resume();
  const browser = await chromium.launch({ executablePath: browserPath, args: ["--disable-quic"] });
  const viewport = { width: 900, height: 600 };
  const page = await browser.newPage({ viewport, deviceScaleFactor: 2 });
  page.setDefaultTimeout(60_000);
  try {
    await page.route((target) => target.hostname !== "127.0.0.1", (route) => route.abort());
    await page.goto(url);
    await page.locator("input[name=password]").fill(password);
    await page.keyboard.press("Enter");
    await exercise(page);
  } catch (error) {
    await page.screenshot({ path: `${screenshots}/failure.png` });
    throw error;
  } finally {
    await browser.close();
  }
} finally {
  process.kill(-server.pid);
  await once(server, "exit");
}
