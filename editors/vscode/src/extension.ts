// Runs `anml lsp` for the theories that are open.

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { type ExtensionContext, commands, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;
/** Each restart waits for the one before it. */
let restarts: Promise<void> = Promise.resolve();

async function explainMissing(command: string): Promise<void> {
  const message: string = `The program "${command}" cannot be run. Install anml, or set anml.path to where it is.`;
  if (await window.showErrorMessage(message, "Open the setting")) {
    await commands.executeCommand("workbench.action.openSettings", "anml.path");
  }
}

async function start(): Promise<void> {
  const settings = workspace.getConfiguration("anml");
  const command: string = settings.get<string>("path") || "anml";
  try {
    await promisify(execFile)(command, ["--version"]);
  } catch {
    void explainMissing(command);
    return;
  }
  const args: string[] = ["lsp", `--timeout=${String(settings.get<number>("timeout"))}`];
  // The old side of a diff has another scheme, and a verdict on it would only mislead.
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "anml" }));
  client = new LanguageClient("anml", "anml", { command, args }, { documentSelector });
  await client.start();
}

export async function deactivate(): Promise<void> {
  const running: LanguageClient | undefined = client;
  client = undefined;
  if (running?.isRunning()) await running.dispose();
}

function restart(): Promise<void> {
  const run = async (): Promise<void> => {
    await deactivate();
    if (workspace.isTrusted) await start();
  };
  restarts = restarts.then(run, run);
  return restarts;
}

export function activate(context: ExtensionContext): Promise<void> {
  context.subscriptions.push(
    commands.registerCommand("anml.restart", restart),
    workspace.onDidGrantWorkspaceTrust(restart),
    workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("anml") && restart(),
    ),
  );
  return restart();
}
