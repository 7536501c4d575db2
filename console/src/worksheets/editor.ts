import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  closeCompletion,
  moveCompletionSelection,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { keywordCompletionSource } from "@codemirror/lang-sql";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Compartment, type Extension, Transaction } from "@codemirror/state";
import { EditorView, highlightActiveLineGutter, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";

import { SqlError } from "../client/session";
import { type Statement, statementsOf, tokensOf } from "../client/sql";
import { DIALECT } from "./completion";

const COLORS = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--keyword)" },
  { tag: tags.typeName, color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--busy)" },
  { tag: tags.comment, color: "var(--dim)", fontStyle: "italic" },
]);

const THEME = EditorView.theme({
  "&": { height: "100%" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "13px/1.65 var(--mono)" },
  ".cm-content": { padding: "12px 0", caretColor: "var(--text)" },
  ".cm-gutters": {
    minWidth: "44px",
    justifyContent: "end",
    border: "none",
    background: "var(--surface)",
    color: "var(--dim)",
  },
  ".cm-gutterElement": { marginRight: "6px", opacity: 0.6 },
  ".cm-activeLineGutter": { background: "none", opacity: 1 },
  ".cm-placeholder": { color: "var(--dim)" },
  ".cm-tooltip": {
    overflow: "hidden",
    border: "1px solid var(--line)",
    borderRadius: "8px",
    background: "var(--surface)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "4px 10px", fontFamily: "var(--mono)" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent-wash)", color: "var(--text)" },
  ".cm-completionDetail": { marginLeft: "12px", color: "var(--dim)" },
  ".cm-completionMatchedText": { color: "var(--accent)", textDecoration: "none" },
  ".cm-lintRange-error": { background: "var(--bad-wash)", textDecoration: "underline wavy var(--bad)" },
});

export interface EditorEvents {
  onChange: (text: string) => void;
  onRun: (everything: boolean) => void;
}

export class Editor {
  private readonly view: EditorView;
  private readonly completion = new Compartment();
  /** Texts that `adopt` has yet to be told of, by when the user may have typed on. */
  private readonly reported: string[] = [];

  constructor(host: HTMLElement, text: string, events: () => EditorEvents) {
    const run = (everything: boolean) => (): boolean => {
      closeCompletion(this.view);
      events().onRun(everything);
      return true;
    };
    // In a shadow root CodeMirror needs no <style> element, which the content security policy forbids.
    const root = host.shadowRoot ?? host.attachShadow({ mode: "open" });
    this.view = new EditorView({
      root,
      parent: root,
      doc: text,
      extensions: [
        keymap.of([
          { key: "Mod-Enter", run: run(false), shift: run(true) },
          {
            key: "Tab",
            run: (view) =>
              acceptCompletion(view) || (moveCompletionSelection(true)(view) && acceptCompletion(view)),
          },
          ...closeBracketsKeymap,
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        [history(), lineNumbers(), highlightActiveLineGutter(), bracketMatching(), closeBrackets()],
        [DIALECT, DIALECT.language.data.of({ autocomplete: keywordCompletionSource(DIALECT) })],
        // With nothing selected, Enter starts a line and does not take a suggestion.
        [autocompletion({ icons: false, selectOnOpen: false }), this.completion.of([])],
        [THEME, syntaxHighlighting(COLORS), placeholder("select 'Hello';")],
        EditorView.contentAttributes.of({ "aria-label": "SQL" }),
        EditorView.updateListener.of((update) => {
          if (!update.docChanged || update.transactions.some((each) => each.annotation(Transaction.remote)))
            return;
          const text = update.state.doc.toString();
          this.reported.push(text);
          events().onChange(text);
        }),
      ],
    });
  }

  destroy(): void {
    this.view.destroy();
  }

  focus(): void {
    this.view.focus();
  }

  /** Takes an edit that was made in another tab of the browser. */
  adopt(text: string): void {
    const { doc } = this.view.state;
    const isOwn = this.reported.includes(text);
    this.reported.splice(0, this.reported.indexOf(text) + 1);
    if (isOwn || text === doc.toString()) return;
    this.view.dispatch({
      changes: { from: 0, to: doc.length, insert: text },
      annotations: Transaction.remote.of(true),
    });
  }

  reveal({ from }: Statement): void {
    if (from > this.view.state.doc.length) return;
    this.view.dispatch({
      selection: { anchor: from },
      effects: EditorView.scrollIntoView(from, { y: "start", yMargin: 34 }),
    });
  }

  complete(names: Extension): void {
    this.view.dispatch({ effects: this.completion.reconfigure(names) });
  }

  /** All of them, those selected, or else the one at the cursor. */
  statements(everything: boolean): Statement[] {
    const { doc, selection } = this.view.state;
    const { from, to, empty } = selection.main;
    if (!everything && !empty) return statementsOf(doc.sliceString(from, to), from);
    const all = statementsOf(doc.toString());
    if (everything) return all;
    const line = doc.lineAt(from);
    const begun = all.findLast((each) => each.from <= from);
    const nearest =
      begun && begun.to >= line.from ? begun : all.find((each) => each.from >= from && each.from <= line.to);
    const chosen = nearest ?? begun ?? all[0];
    return chosen ? [chosen] : [];
  }

  clearMarks(): void {
    this.view.dispatch(setDiagnostics(this.view.state, []));
  }

  /** Underlines the place that `error` names, or the statement's first word. */
  mark(statement: Statement, error: Error): void {
    if (this.view.state.sliceDoc(statement.from, statement.to) !== statement.text) return;
    const { line = 1, column = 0 } = (error instanceof SqlError ? error.position : undefined) ?? {};
    const lines = statement.text.split("\n").slice(0, line);
    // The server counts characters, and JavaScript halves of some.
    const start = Array.from(lines.pop() ?? "")
      .slice(0, column)
      .join("");
    const offset = [...lines, start].join("\n").length;
    const token = tokensOf(statement.text).findLast(({ from }) => from <= offset);
    const from = statement.from + (token?.from ?? 0);
    const to = from + (token?.text.length ?? 0);
    this.view.dispatch(
      setDiagnostics(this.view.state, [{ from, to, severity: "error", message: error.message }]),
      {
        effects: EditorView.scrollIntoView(from),
      },
    );
  }
}
