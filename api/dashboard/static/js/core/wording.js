// The server's messages serve the command line too. A page has no use for what only that needs.

const REWORDINGS = [
  // A message gives a flag only in brackets, after plain words for it.
  [/ \(--[a-z-]+\)/g, ""],
  [/it must match the pattern \S+/g, "it is too long, or has a character that is not allowed"],
  // In a search's notes, which stay as they were stored.
  [/`--confirm \d+`/g, "A confirmation"],
  [/\blower learning_rate\b/g, "lower learning rate"],
];

export const plainly = (message) =>
  REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
