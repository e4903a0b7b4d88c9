import { homedir } from "node:os";
import * as vscode from "vscode";
import {
  type ClientCapabilities,
  type CodeAction,
  CodeActionRequest,
  DidChangeConfigurationNotification,
  LanguageClient,
  SnippetTextEdit,
  State,
  TextDocumentEdit,
} from "vscode-languageclient/node";

import { absolute, locateServer } from "./locate";
import { type Status, StatusItem } from "./status";

const INSTALL =
  'Run "pipx install ." in a clone of the bash2com repository and restart the server, ' +
  "or set bash2com.serverPath.";

let client: LanguageClient | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const status = new StatusItem();
  const log = vscode.window.createOutputChannel("bash2com", { log: true });
  // Restarts queue, so that two of them never leave two servers running.
  let queue = Promise.resolve();
  const restart = () => (queue = queue.then(deactivate).then(() => start(status, log)));

  context.subscriptions.push(
    status,
    log,
    vscode.commands.registerCommand("bash2com.restart", restart),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("bash2com.serverPath")) {
        await restart();
      } else if (event.affectsConfiguration("bash2com") && client?.isRunning()) {
        await client.sendNotification(DidChangeConfigurationNotification.type, { settings: null });
      }
    }),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  const running = client;
  client = undefined;
  // A server that has crashed cannot be stopped, and need not be.
  await running?.dispose().catch(() => undefined);
}

async function start(status: StatusItem, log: vscode.LogOutputChannel): Promise<void> {
  const configured = configuration().get("serverPath", "");
  const command = locateServer(configured, trustedRoot());
  if (!command) {
    const missing = configured ? `There is no program at ${configured}.` : "The server is missing.";
    return fail(status, `${missing} ${INSTALL}`);
  }

  status.show({ state: "loading" });
  const started = new LanguageClient(
    "bash2com",
    // A version manager's shim picks its Python by the current folder, so stay out of the workspace.
    { command, args: ["--stdio"], options: { cwd: homedir() } },
    {
      documentSelector: [{ language: "shellscript" }],
      outputChannel: log,
      // The model and the device are given early, so that the right ones load first.
      initializationOptions: serverSettings,
      middleware: {
        workspace: { configuration: ({ items }) => items.map(serverSettings) },
        async sendRequest(type, params, token, next) {
          const result = await next(type, params, token);
          if (type === CodeActionRequest.type) {
            (result as CodeAction[] | null)?.forEach(dedentSnippet);
          }
          return result;
        },
      },
    },
  );
  client = started;
  started.registerFeature({
    fillClientCapabilities(capabilities: ClientCapabilities) {
      capabilities.experimental = { bash2comStatus: true };
    },
    initialize() {},
    getState: () => ({ kind: "static" }),
    clear() {},
  });
  started.onNotification("bash2com/status", (update: Status) => status.show(update));
  started.onDidChangeState(({ newState }) => {
    if (newState === State.Stopped && client === started) {
      status.show({ state: "failed", reason: "The server has stopped." });
    }
  });
  await started.start().catch(() => fail(status, `${command} did not start. ${INSTALL}`));
}

/** A snippet that starts at the end of a comment gets that line's indentation from VS Code. */
function dedentSnippet(action: CodeAction): void {
  const change = action.edit?.documentChanges?.[0];
  if (TextDocumentEdit.is(change) && SnippetTextEdit.is(change.edits[0])) {
    const { snippet } = change.edits[0];
    snippet.value = snippet.value.replace(/^(\r?\n)[ \t]+/, "$1");
  }
}

function fail(status: StatusItem, reason: string): void {
  status.show({ state: "failed", reason });
  const shown = vscode.window.showErrorMessage(`bash2com: ${reason}`, "Restart Server", "Settings");
  void shown.then((choice) => {
    if (choice === "Restart Server") {
      void vscode.commands.executeCommand("bash2com.restart");
    } else if (choice === "Settings") {
      void vscode.commands.executeCommand("workbench.action.openSettings", "bash2com.serverPath");
    }
  });
}

/** VS Code hides an untrusted workspace's values for the manifest's restricted settings. */
function configuration(): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration("bash2com");
}

/** Where relative paths start. Even the user's own must not lead into an untrusted folder. */
function trustedRoot(): string | undefined {
  return vscode.workspace.isTrusted ? vscode.workspace.workspaceFolders?.[0]?.uri.fsPath : undefined;
}

function serverSettings(): Record<string, unknown> {
  const settings = configuration();
  const model = settings.get("model", "");
  return {
    model: model && absolute(model, trustedRoot()),
    device: settings.get("device"),
    commentWidth: settings.get("commentWidth"),
    hoverDetail: settings.get("hoverDetail"),
    inlayHints: settings.get("inlayHints"),
  };
}
