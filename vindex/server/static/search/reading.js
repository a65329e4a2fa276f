// How the server read a query, as chips. Changing a chip writes the query anew, so the search box
// always says what is searched for.

import { amend } from "../address.js";
import { Field } from "../fields.js";
import { IconButton } from "../icons.js";
import { html } from "../ui.js";
import { dropExample } from "./asking.js";
import { Example, examplesIn } from "./examples.js";

const ROLES = { find: "Find", with: "With", without: "Without", then: "Then" };
// The framings whose names alone would be taken for ordinary words in a sentence.
const PHRASES = { wide: "wide shot", aerial: "aerial shot", night: "night shot", day: "daytime" };

const QUOTES = /["“”„]/g;
const quoted = (text) => `"${text.replace(QUOTES, "")}"`;

// The server divides no text that is in quotes. `wasQuoted` says that the query had some.
function queryOf(parts, wasQuoted) {
  function written({ role, kind, text }) {
    if (role === "without") return kind === "framing" ? `without ${PHRASES[text] ?? text}` : `-${/^\p{L}+$/u.test(text) ? text : quoted(text)}`;
    return kind === "framing" ? (PHRASES[text] ?? text) : wasQuoted ? quoted(text) : text;
  }
  const steps = [[]];
  for (const part of parts) {
    if (part.role === "then") steps.push([]);
    if (part.text) steps.at(-1).push(part);
  }
  // A later step that has only exclusions left is dropped.
  const kept = steps.filter((step, at) => (at ? step.some(({ role }) => role !== "without") : step.length));
  return kept.map((step) => step.map(written).join(" ")).join(" and then ");
}

export function Reading({ parameters, readAs = [] }) {
  const query = parameters.get("query") ?? "";
  const parts = readAs.filter(({ kind }) => kind === "text" || kind === "framing");
  const isDivided = parts.length > 1 || parts.some(({ kind, role }) => kind === "framing" || role === "without");
  const examples = examplesIn(parameters).filter(([name], at) => at > 0 || name === "unlike");
  if (!isDivided && !examples.length) return null;

  const change = (at, text) => amend({ query: queryOf(parts.with(at, { ...parts[at], text: text.trim() }), query.search(QUOTES) >= 0) });
  const chip = ({ role, kind, text }, at) =>
    html`<li class="chip ${role}" key=${`${at} ${text}`}>
      <small>${ROLES[role]}</small>
      ${kind === "text" ? html`<${Field} aria-label=${ROLES[role]} size=${text.length} value=${text} onSave=${(typed) => change(at, typed)} />` : html`<span>${text}</span>`}
      <${IconButton} icon="close" label=${`Remove ${text}`} onClick=${() => change(at, "")} />
    </li>`;
  return html`<ul class="chips reading" aria-label="How the search was read">
    ${isDivided && parts.map(chip)}
    ${examples.map(
      (example) => html`<li key=${example.join()}>
        <${Example} example=${example} label=${example[0] === "unlike" ? "Less like" : "More like"} onDrop=${() => dropExample(...example)} />
      </li>`,
    )}
    ${isDivided && html`<li><button class="quiet" onClick=${() => amend({ query: quoted(query) })}>Take as one phrase</button></li>`}
  </ul>`;
}
