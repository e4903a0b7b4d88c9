// The part of vscode.mjs in which the extension sets up its own server, with the real Python and pip.
// It starts in a workspace that is not trusted, with no server and no Python on the PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";

const INSTALLING = { timeout: 900_000 };

export async function exerciseSetUp(page, { scratch, programs, marker }, helpers) {
  const { test, command, eventually, shoot, answers } = helpers;
  const storage = path.join(scratch, "data", "User", "globalStorage", "bash2com.bash2com");
  const servers = () => (fs.existsSync(storage) ? fs.readdirSync(storage) : []);
  const toast = (hasText) => page.locator(".notification-toast", { hasText });
  const press = (hasText, name) => toast(hasText).getByRole("button", { name, exact: true }).click();

  await test("with no server there is an offer, and Not Now sets nothing up", async () => {
    await toast("needs its server").waitFor();
    await page.waitForTimeout(500);
    await shoot("offer");
    await press("needs its server", "Not Now");
    await toast("bash2com").waitFor({ state: "detached" });
    assert.equal(fs.existsSync(storage), false);
  });

  await test("the status item offers again, and a missing Python is named", async () => {
    await page.locator('.statusbar-item[id$="bash2com.status"]').click();
    await press("needs its server", "Set Up");
    await toast(/needs a 64-bit Python 3\.11 or later/).waitFor();
    await page.waitForTimeout(500);
    await shoot("no-python");
    assert.deepEqual(servers(), []);
  });

  await test("a cancelled set-up leaves nothing", async () => {
    const python = execFileSync("python3", ["-c", "import sys; print(sys.executable, end='')"]);
    fs.mkdirSync(programs);
    fs.symlinkSync(python, path.join(programs, "python3"));
    await toast("could not be set up").getByText("Set Up Server").click();
    await toast(/Setting up bash2com: Fetching/).waitFor(INSTALLING);
    await shoot("setting-up");
    assert.equal(servers().length, 1);
    await press("Setting up", "Cancel");
    await eventually(() => assert.deepEqual(servers(), []));
    await toast("bash2com").waitFor({ state: "detached" });
  });

  await test("the server that it sets up answers, and nothing of the workspace ran", async () => {
    await command("bash2com: Set Up Server");
    await toast("Setting up").waitFor();
    await toast("Setting up").waitFor({ state: "detached", ...INSTALLING });
    await answers();
    await page.locator(".statusbar-item", { hasText: "Restricted Mode" }).waitFor();
    assert.equal(fs.existsSync(marker), false);
    console.log(execFileSync("du", ["-sm", storage]).toString().split("\t")[0], "MB of storage");
  });

  await test("with another wheel, the old server answers until the update replaces it", async () => {
    const [old] = servers();
    const extensions = path.join(scratch, "extensions");
    const ours = fs.readdirSync(extensions).find((name) => name.startsWith("bash2com"));
    const identity = path.join(extensions, ours, "dist", "wheel.json");
    const wheel = JSON.parse(fs.readFileSync(identity));
    fs.writeFileSync(identity, JSON.stringify({ ...wheel, sha256: "0".repeat(64) }));
    await page.reload();
    await press("has another server", "Not Now");
    await answers();
    await command("bash2com: Restart Server");
    await press("has another server", "Update");
    await toast("Setting up").waitFor();
    await toast("Setting up").waitFor({ state: "detached", ...INSTALLING });
    await eventually(() => assert.ok(servers().length === 1 && servers()[0] !== old));
    await answers();
  });
}
