// Every filter that applies, each with a way to take it off.

import { go, useParameters, without } from "../address.js";
import { useAssetName } from "../footage/asset-name.js";
import { day, lastPart, month } from "../format.js";
import { Icon, IconButton } from "../icons.js";
import { html } from "../ui.js";
import { FILTERS, WORDS, partsOf, period, toggled } from "./filters.js";

const VideoName = ({ id }) => useAssetName(id);

const describe = ({ name, sign, value }) => (sign === "=" ? `${name}: ${value}` : `${name} ${sign.replace(">=", "≥").replace("<=", "≤")} ${value}`);

const LABELS = {
  within: (id) => ["film", html`In <${VideoName} id=${id} />`],
  folder: (path) => ["folder", lastPart(path)],
  where: (text) => ["tag", describe(partsOf(text))],
  name: (text) => ["search", `Name: ${text}`],
  said: (words) => ["speech", `Said: ${words}`],
  shown: (words) => ["text", `Shown: ${words}`],
  recorded_from: (date) => ["date", `From ${day(date)}`],
  recorded_before: (date) => ["date", `Before ${day(date)}`],
  min_duration: (seconds) => ["clock", `At least ${seconds} s long`],
  max_duration: (seconds) => ["clock", `At most ${seconds} s long`],
};
const DATES = ["recorded_from", "recorded_before"];

// "2024" or "2024-05", if the dates bound just that.
export function periodOf(parameters) {
  const [from, before] = DATES.map((name) => parameters.get(name));
  if (!/^\d{4}-\d\d-01$/.test(from)) return undefined;
  return [from.slice(0, 4), from.slice(0, 7)].find((text) => period(text).recorded_from === from && period(text).recorded_before === before);
}

export function chipsOf(parameters) {
  const whole = periodOf(parameters);
  const chips = [...(whole ? without(parameters, DATES) : parameters)]
    .filter(([name]) => Object.hasOwn(LABELS, name))
    .map(([name, value]) => ({ look: LABELS[name](value), value, off: toggled(parameters, name, value) }));
  if (whole) chips.push({ look: ["date", whole.length > 4 ? month(whole) : whole], value: whole, off: without(parameters, DATES) });
  return chips;
}

export function Chips() {
  const parameters = useParameters();
  const chips = chipsOf(parameters);
  if (!chips.length) return null;
  function leave(to) {
    document.getElementById("filters-button").focus();
    go(to);
  }
  return html`<ul class="chips" aria-label="Filters that apply">
    ${chips.map(
      ({ look: [icon, label], value, off }) => html`<li class="chip" title=${value}>
        <${Icon} name=${icon} /><span class="ellipsis">${label}</span>
        <${IconButton} icon="close" label=${`Remove the filter ${value}`} onClick=${() => leave(off)} />
      </li>`,
    )}
    ${chips.length > 1 && html`<li><button class="quiet" onClick=${() => leave(without(parameters, [...FILTERS, ...WORDS, "name"]))}>Clear all</button></li>`}
  </ul>`;
}
