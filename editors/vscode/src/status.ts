import * as vscode from "vscode";

import { DOCUMENTS } from "./documents";

/** The body of the server's `bash2com/status` notification. Only the client says "missing". */
export interface Status {
  state: "loading" | "ready" | "failed" | "missing";
  model?: string | null;
  device?: string | null;
  reason?: string | null;
}

/** A status bar item with the model and its device, shown while a served file is in front. */
export class StatusItem implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem(
    "bash2com.status",
    vscode.StatusBarAlignment.Right,
  );
  private readonly listeners = [
    vscode.window.onDidChangeActiveTextEditor(() => this.followEditor()),
    // This also fires when a document's language changes.
    vscode.workspace.onDidOpenTextDocument(() => this.followEditor()),
  ];

  constructor() {
    this.item.name = "bash2com";
    this.followEditor();
  }

  show({ state, model, device, reason }: Status): void {
    const failed = state === "failed" || state === "missing";
    this.item.backgroundColor = failed
      ? new vscode.ThemeColor("statusBarItem.warningBackground")
      : undefined;
    this.item.command = failed
      ? "bash2com.restart"
      : { title: "Settings", command: "workbench.action.openSettings", arguments: ["bash2com"] };
    if (state === "ready") {
      this.item.text = `bash2com: ${model?.split("/").pop()} on ${device?.toUpperCase()}`;
      this.item.tooltip = `Encoder: ${model}\n${reason}`;
    } else if (failed) {
      this.item.text = "$(warning) bash2com";
      this.item.tooltip =
        state === "missing"
          ? "There is no server. Click to have one set up."
          : `${reason}\nClick to restart the server.`;
    } else {
      this.item.text = "$(loading~spin) bash2com";
      this.item.tooltip = "Loading the model";
    }
  }

  dispose(): void {
    vscode.Disposable.from(this.item, ...this.listeners).dispose();
  }

  private followEditor(): void {
    const document = vscode.window.activeTextEditor?.document;
    if (document && vscode.languages.match(DOCUMENTS, document)) {
      this.item.show();
    } else {
      this.item.hide();
    }
  }
}
