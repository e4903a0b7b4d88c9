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

import { DOCUMENTS } from "./documents";
import { absolute, locateServer } from "./locate";
import { type Status, StatusItem } from "./status";

const INSTALL =
  'Run "pipx install ." in a clone of the bash2com repository and restart the server, ' +
  "or set bash2com.serverPath.";

let client: LanguageClient | undefined;
let withdrawFailure: (() => void) | undefined;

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
  // Any JSON file activates the extension, and most have no use for a server.
  const wanted = (document: vscode.TextDocument) => vscode.languages.match(DOCUMENTS, document) > 0;
  if (vscode.workspace.textDocuments.some(wanted)) {
    return restart();
  }
  const waiting = vscode.workspace.onDidOpenTextDocument((document) => {
    if (wanted(document)) {
      waiting.dispose();
      void restart();
    }
  });
  context.subscriptions.push(waiting);
}

export async function deactivate(): Promise<void> {
  withdrawFailure?.();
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
      documentSelector: DOCUMENTS,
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

/** A progress notification is the only kind that an extension can take off the screen again. */
function fail(status: StatusItem, reason: string): void {
  status.show({ state: "failed", reason });
  const settings = `workbench.action.openSettings?${encodeURIComponent('"bash2com.serverPath"')}`;
  const links = `[Restart Server](command:bash2com.restart) · [Settings](command:${settings})`;
  const location = vscode.ProgressLocation.Notification;
  const title = `bash2com: ${reason} ${links}`;
  void vscode.window.withProgress({ location, title, cancellable: true }, (progress, dismissed) => {
    progress.report({ increment: 100 }); // Or else the bar would move as if work went on.
    return new Promise<void>((resolve) => {
      withdrawFailure = resolve;
      dismissed.onCancellationRequested(() => resolve());
    });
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
    hosts: settings.get("hosts"),
  };
}
