// A moment that was found, and what it was found by.

import { Card } from "../footage/card.js";
import { amount, range } from "../format.js";
import { Icon } from "../icons.js";
import { html } from "../ui.js";
import { refine } from "./asking.js";

const MATCHED = {
  picture: ["picture", "Picture"],
  speech: ["speech", "Speech"],
  text: ["text", "Text on screen"],
  name: ["tag", "Name or metadata"],
};
const LEAD_WORDS = 6; // shown before the first marked word, so that it is not cut off

const folded = (word) => word.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
// Names are split at capitals and digits, and Chinese and Japanese at every character.
const WORD = /([\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]|\p{N}+|\p{Lu}*[\p{Ll}\p{M}]+|\p{Lu}+|[\p{L}\p{M}]+)/u;
const stem = (word) => folded(word).replace(/(?<=.{3})(ing|ed|es|s|e)$/, "");

function Words({ text, asked }) {
  const wanted = new Set(asked.split(WORD).filter((_, at) => at % 2).map(stem));
  const parts = text.split(WORD).map((part, at) => ({ part, isMarked: at % 2 && wanted.has(stem(part)) }));
  const from = Math.max(0, parts.findIndex(({ isMarked }) => isMarked) - 2 * LEAD_WORDS);
  return html`<span class="words">
    ${from > 1 && "… "}${parts.slice(from > 1 ? from : 0).map(({ part, isMarked }) => (isMarked ? html`<mark>${part}</mark>` : part))}
  </span>`;
}

export function Hit({ moment, asked }) {
  const [icon, label] = MATCHED[moment.matched];
  // Only a search of the picture can be refined. From a hit in words, "More like this" starts a new search.
  const examples = moment.matched === "picture" && { onLike: () => refine("like", moment), onUnlike: () => refine("unlike", moment) };
  return html`<${Card} moment=${moment} ...${examples} badge=${amount(moment.end - moment.start)}>
    <small class="facts">
      <span>${range(moment)}</span>
      <span class="matched by-${moment.matched}" title="What it was found by, and its score">
        <${Icon} name=${icon} /><span class="ellipsis">${label}</span> ${moment.score.toFixed(2)}
      </span>
    </small>
    ${moment.words && html`<${Words} text=${moment.words} asked=${asked} />`}
  <//>`;
}
