// A model's reply, taken apart for reading. What was played is decided by the environment, and not here.

const THOUGHT_MARK = /<(\/?)(?:think|thinking|thought|reasoning|scratchpad)>|\[(\/?)THINK\]/gi;
// Either a call in tags, or a line that may be one.
const CALL = /<tool_call>((?:(?!<tool_call>)[^])*?)<\/tool_call>|^[ \t]*(\{.*\})[ \t]*$/gm;

/** Its parts in order. Each has a `thought`, a `text` or a `call`. */
export function partsOf(reply) {
  return withThoughts(reply)
    .flatMap((part) => ("text" in part ? withCalls(part.text) : [part]))
    .filter((part) => part.call || (part.thought ?? part.text).trim());
}

/** A thought that is not closed runs to the end, and one that was not opened began in the prompt. */
function withThoughts(reply) {
  const parts = [];
  let [start, isThinking] = [0, false];
  for (const mark of reply.matchAll(THOUGHT_MARK)) {
    const closes = Boolean(mark[1] || mark[2]);
    parts.push({ [isThinking || closes ? "thought" : "text"]: reply.slice(start, mark.index) });
    [start, isThinking] = [mark.index + mark[0].length, !closes];
  }
  return [...parts, { [isThinking ? "thought" : "text"]: reply.slice(start) }];
}

function withCalls(text) {
  const parts = [];
  let start = 0;
  for (const found of text.matchAll(CALL)) {
    const call = callIn(found[1] ?? found[2]) ?? callIn(found[1] ?? "", readXml);
    if (!call) continue;
    parts.push({ text: text.slice(start, found.index) }, { call });
    start = found.index + found[0].length;
  }
  return [...parts, { text: text.slice(start) }];
}

function callIn(text, read = JSON.parse) {
  try {
    const { name, arguments: given, parameters } = read(text);
    const values = typeof given === "string" ? JSON.parse(given) : (given ?? parameters);
    return typeof name === "string" && values && typeof values === "object" ? { name, values } : null;
  } catch {
    return null;
  }
}

function readXml(text) {
  const values = [...text.matchAll(/<parameter=(\w+)>([^]*?)<\/parameter>/g)].map(([, name, value]) => [
    name,
    value.trim(),
  ]);
  return { name: text.match(/<function=(\w+)>/)?.[1], arguments: Object.fromEntries(values) };
}
