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
import { LINKS, offerSetUp, setUpWithProgress, showFailure, withdrawFailure } from "./notices";
import { type Status, StatusItem } from "./status";
import { ServerStorage } from "./storage";

let client: LanguageClient | undefined;
let settingUp: AbortController | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const status = new StatusItem();
  const log = vscode.window.createOutputChannel("bash2com", { log: true });
  const storage = new ServerStorage(context.globalStorageUri.fsPath, context.asAbsolutePath("dist"));
  // Restarts queue, so that two of them never leave two servers running.
  let queue = Promise.resolve();
  const restart = () => (queue = queue.then(stop).then(() => start(status, log, storage)));

  async function setUp(): Promise<void> {
    if (settingUp) {
      return;
    }
    const cancelling = (settingUp = new AbortController());
    withdrawFailure();
    try {
      await setUpWithProgress(storage, log, cancelling);
    } catch (error) {
      if (!cancelling.signal.aborted) {
        const reason = (error as Error).message.replace(/\.?$/, ".");
        showFailure(`The server could not be set up. ${reason}`, [LINKS.setUp, LINKS.log]);
      }
      return;
    } finally {
      settingUp = undefined;
    }
    await restart();
  }

  context.subscriptions.push(
    status,
    log,
    vscode.commands.registerCommand("bash2com.restart", restart),
    vscode.commands.registerCommand("bash2com.setUp", setUp),
    vscode.commands.registerCommand("bash2com.showLog", () => log.show()),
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
  settingUp?.abort();
  await stop();
}

async function stop(): Promise<void> {
  withdrawFailure();
  const running = client;
  client = undefined;
  // A server that has crashed cannot be stopped, and need not be.
  await running?.dispose().catch(() => undefined);
}

async function start(
  status: StatusItem,
  log: vscode.LogOutputChannel,
  storage: ServerStorage,
): Promise<void> {
  const fail = (reason: string, ...links: string[]) => {
    status.show({ state: "failed", reason });
    showFailure(reason, links);
  };
  storage.tidy().catch((error) => log.warn(`An old server could not be removed: ${error}`));

  const configured = configuration().get("serverPath", "");
  const own = configured ? undefined : storage.find();
  const command = own?.command ?? locateServer(configured, trustedRoot());
  if (!command && configured) {
    const remedy = "Correct bash2com.serverPath, or clear it to have a server set up.";
    return fail(`There is no program at ${configured}. ${remedy}`, LINKS.restart, LINKS.settings);
  }
  if ((!command || own?.outdated) && !settingUp) {
    void offerSetUp(own !== undefined);
  }
  if (!command) {
    return status.show({ state: "missing" });
  }

  status.show({ state: "loading" });
  const started = new LanguageClient(
    "bash2com",
    // A version manager's shim picks its Python by the current folder, so stay out of the workspace.
    { command, args: [...(own?.args ?? []), "--stdio"], options: { cwd: homedir() } },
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
  const remedy = configured ? LINKS.settings : LINKS.setUp;
  await started.start().catch(() => fail(`${command} did not start.`, remedy, LINKS.log));
}

/** A snippet that starts at the end of a comment gets that line's indentation from VS Code. */
function dedentSnippet(action: CodeAction): void {
  const change = action.edit?.documentChanges?.[0];
  if (TextDocumentEdit.is(change) && SnippetTextEdit.is(change.edits[0])) {
    const { snippet } = change.edits[0];
    snippet.value = snippet.value.replace(/^(\r?\n)[ \t]+/, "$1");
  }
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
    model: model === "" || model === "none" ? model : absolute(model, trustedRoot()),
    device: settings.get("device"),
    commentWidth: settings.get("commentWidth"),
    hoverDetail: settings.get("hoverDetail"),
    inlayHints: settings.get("inlayHints"),
    staleComments: settings.get("staleComments"),
    hosts: settings.get("hosts"),
  };
}
