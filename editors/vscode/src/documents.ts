import type { TextDocumentFilter } from "vscode-languageclient/node";

/** The documents that may hold shell code. The server decides which of them do. */
export const DOCUMENTS = [
  { language: "shellscript" },
  { language: "bats" },
  { language: "dockerfile" },
  { language: "dockercompose" },
  { language: "yaml" },
  { language: "github-actions-workflow" },
  { language: "makefile" },
  { language: "markdown" },
  { language: "crontab" },
  { language: "json", pattern: "**/package.json" },
] satisfies TextDocumentFilter[];
