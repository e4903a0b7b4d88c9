import * as vscode from "vscode";

import type { ServerStorage } from "./storage";

const SETTINGS = `workbench.action.openSettings?${encodeURIComponent('"bash2com.serverPath"')}`;
export const LINKS = {
  restart: "[Restart Server](command:bash2com.restart)",
  setUp: "[Set Up Server](command:bash2com.setUp)",
  settings: `[Settings](command:${SETTINGS})`,
  log: "[Show Log](command:bash2com.showLog)",
};
const location = vscode.ProgressLocation.Notification;

let withdraw: (() => void) | undefined;

/** A progress notification is the only kind that an extension can take off the screen again. */
export function showFailure(reason: string, links: string[]): void {
  withdrawFailure();
  // The reason may quote a path or pip, and neither may add a link.
  const title = `bash2com: ${reason.replaceAll("](", "] (")} ${links.join(" · ")}`;
  void vscode.window.withProgress({ location, title, cancellable: true }, (progress, dismissed) => {
    progress.report({ increment: 100 }); // Or else the bar would move as if work went on.
    return new Promise<void>((resolve) => {
      withdraw = resolve;
      dismissed.onCancellationRequested(() => resolve());
    });
  });
}

export function withdrawFailure(): void {
  withdraw?.();
}

/** Ask whether to set up the server, or to replace an outdated one, and do so only on a yes. */
export async function offerSetUp(outdated: boolean): Promise<void> {
  const [question, yes] = outdated
    ? ["This version of bash2com has another server. Replace the one that it set up?", "Update"]
    : ["bash2com needs its server. Set one up in the extension's own storage?", "Set Up"];
  const cost = "Pip will download its Python libraries, which take up to about 600 MB of disk.";
  if ((await vscode.window.showWarningMessage(`${question} ${cost}`, yes, "Not Now")) === yes) {
    await vscode.commands.executeCommand("bash2com.setUp");
  }
}

/** Set up the server under a progress notification, whose Cancel button aborts `cancelling`. */
export async function setUpWithProgress(
  storage: ServerStorage,
  log: vscode.LogOutputChannel,
  cancelling: AbortController,
): Promise<void> {
  const title = "Setting up bash2com";
  await vscode.window.withProgress({ location, title, cancellable: true }, (progress, token) => {
    token.onCancellationRequested(() => cancelling.abort());
    return storage.setUp({
      signal: cancelling.signal,
      onStep: (message) => progress.report({ message }),
      onLine: (line) => log.info(line),
    });
  });
}
