/** Reading and writing SQL text. */

export function identifier(...parts: string[]): string {
  return parts.map((part) => `"${part.replaceAll('"', '""')}"`).join(".");
}

export function literal(text: string): string {
  return `'${text.replace(/['\\]/g, "$&$&")}'`;
}

export interface Token {
  text: string;
  from: number;
}

const COMMENT = /--.*|\/\/.*|\/\*[^]*?(?:\*\/|$)/;
const STRING = /'(?:[^'\\]|\\[^])*'?|\$\$[^]*?(?:\$\$|$)/;
const QUOTED_NAME = /"(?:[^"]|"")*"?/;
// A location may hold what would otherwise start a comment.
const LOCATION = /file:\/\/[^\s;]*|@[^\s;,()'"]*/;
const TOKEN = new RegExp(
  `(${COMMENT.source})|${[STRING, QUOTED_NAME, LOCATION].map((each) => each.source).join("|")}|[\\w$]+|\\S`,
  "gi",
);

/** Without comments. */
export function tokensOf(text: string): Token[] {
  return [...text.matchAll(TOKEN)]
    .filter((match) => match[1] === undefined)
    .map((match) => ({ text: match[0], from: match.index }));
}

export interface Statement {
  text: string;
  from: number;
  to: number;
}

/** The statements of a script, which starts at `offset` of its document. A BEGIN ... END block is one. */
export function statementsOf(script: string, offset = 0): Statement[] {
  const tokens = tokensOf(script);
  const word = (index: number): string => tokens[index]?.text.toUpperCase() ?? ";";
  const statements: Statement[] = [];
  let first = 0;
  let depth = 0;
  let declaring = false;
  for (let index = 0; index <= tokens.length; index++) {
    const mayOpen = index === first || depth > 0 || declaring || word(index - 1) === "AS";
    const isTransaction = [";", "TRANSACTION", "WORK", "NAME", ",", "FROM"].includes(word(index + 1));
    if (word(index) === "DECLARE" && mayOpen && !isTransaction) {
      declaring = true;
    } else if (word(index) === "BEGIN" && mayOpen && !isTransaction) {
      depth++;
      declaring = false;
    } else if (word(index) === "CASE" && depth > 0 && word(index - 1) !== "END") {
      depth++;
    } else if (word(index) === "END" && depth > 0) {
      if (!["IF", "FOR", "WHILE", "LOOP", "REPEAT"].includes(word(index + 1))) depth--;
    } else if (word(index) === ";" && ((depth === 0 && !declaring) || index === tokens.length)) {
      const [start, last] = [tokens[first], tokens[index - 1]];
      if (start && last && index > first) {
        const end = last.from + last.text.length;
        statements.push({ text: script.slice(start.from, end), from: offset + start.from, to: offset + end });
      }
      first = index + 1;
    }
  }
  return statements;
}

/** The parts of the dotted name that starts at `tokens[index]`, as the catalog spells them. */
export function nameAt(tokens: Token[], index: number): string[] {
  const text = tokens[index]?.text ?? "";
  const part = text.startsWith('"') ? text.slice(1, -1).replaceAll('""', '"') : text.toUpperCase();
  return tokens[index + 1]?.text === "." ? [part, ...nameAt(tokens, index + 2)] : [part];
}
