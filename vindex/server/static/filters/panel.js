// Choosing filters, from the folders, dates and metadata that the library has. Each applies at once.

import { amend, changed, go, useParameters } from "../address.js";
import { Field } from "../fields.js";
import { month, plural } from "../format.js";
import { Icon, IconButton } from "../icons.js";
import { html, useEffect, useRef, useState } from "../ui.js";
import { periodOf } from "./chips.js";
import { useFacets } from "./facets.js";
import { condition, filtersOf, labelled, partsOf, period, toggled, without } from "./filters.js";

const FEW = 6;

const Section = ({ title, children }) => html`<section aria-label=${title}><h3>${title}</h3>${children}</section>`;

// An option is { label, title, assets, isOn, choose }.
function Options({ options, icon }) {
  const [most, setMost] = useState(FEW);
  const shown = options.filter((one, at) => at < most || one.isOn);
  return html`<div class="options">
    ${shown.map(
      (one) => html`<button key=${one.title ?? one.label} aria-pressed=${one.isOn} title=${one.title} onClick=${one.choose}>
        <${Icon} name=${one.isOn ? "check" : icon} /><span class="ellipsis">${one.label}</span><small>${one.assets.toLocaleString()}</small>
      </button>`,
    )}
    ${shown.length < options.length && html`<button class="link" onClick=${() => setMost(most * 10)}>More</button>`}
  </div>`;
}

const Typed = ({ parameters, name, label, ...rest }) =>
  html`<label>${label}<${Field} value=${parameters.get(name) ?? ""} onSave=${(text) => amend({ [name]: text.trim() })} ...${rest} /></label>`;

function Folders({ parameters, facets }) {
  const options = labelled(facets?.folders ?? [], parameters.get("folder")).map(({ path, label, assets }) => ({
    label,
    title: path,
    assets,
    choose: () => amend({ folder: path }),
  }));
  return html`<${Section} title="Folder">
    <${Options} options=${options} icon="folder" />
    <${Typed} parameters=${parameters} name="folder" aria-label="A folder's path" placeholder="Or type its path" />
  <//>`;
}

// Years, or the months of the one year that is left.
function Dates({ parameters, facets }) {
  const dated = (facets?.months ?? []).filter((one) => one.month).toSorted((a, b) => b.month.localeCompare(a.month));
  const years = Map.groupBy(dated, (one) => one.month.slice(0, 4));
  const groups = years.size > 1 ? [...years] : dated.map((one) => [one.month, [one]]);
  const options = groups.map(([text, months]) => {
    const isOn = periodOf(parameters) === text;
    return {
      label: text.length > 4 ? month(text) : text,
      assets: months.reduce((sum, one) => sum + one.assets, 0),
      isOn,
      choose: () => (isOn ? go(without(parameters, Object.keys(period(text)))) : amend(period(text))),
    };
  });
  return html`<${Section} title="Recorded">
    <${Options} options=${options} icon="date" />
    <div class="pair">
      <${Typed} parameters=${parameters} name="recorded_from" label="From" type="date" pause=${900} />
      <${Typed} parameters=${parameters} name="recorded_before" label="Before" type="date" pause=${900} />
    </div>
  <//>`;
}

// A name that is filtered by still offers its other values, since any of several may be allowed.
function Values({ parameters, facets, name }) {
  const chosen = parameters.getAll("where");
  const rest = chosen.filter((text) => partsOf(text).name !== name);
  const wider = useFacets(rest.length < chosen.length ? filtersOf(changed(parameters, { where: rest })) : null).value;
  const values = (wider ?? facets)?.metadata.find((one) => one.name === name)?.values ?? [];
  const counts = new Map();
  for (const { value, assets } of values) counts.set(`${value}`, (counts.get(`${value}`) ?? 0) + assets);
  const options = [...counts].map(([label, assets]) => ({
    label,
    assets,
    isOn: chosen.includes(condition(name, label)),
    choose: () => go(toggled(parameters, "where", condition(name, label))),
  }));
  return html`<${Section} title=${name}><${Options} options=${options} icon="tag" /><//>`;
}

function Metadata({ parameters, facets }) {
  const [most, setMost] = useState(FEW);
  const chosen = [...new Set(parameters.getAll("where").map((text) => partsOf(text).name))];
  const others = (facets?.metadata ?? []).filter(({ name }) => !chosen.includes(name));
  const names = [...chosen, ...others.slice(0, most).map((one) => one.name)].sort();
  function add(text) {
    const [, name, value] = text.trim().match(/^(.+?)\s*=\s*(.*)$/) ?? [];
    if (!name) throw new Error("Write a name, = and a value, as in project=spring.");
    amend({ where: [...new Set([...parameters.getAll("where"), condition(name, value)])] });
  }
  return html`
    ${names.map((name) => html`<${Values} key=${name} parameters=${parameters} facets=${facets} name=${name} />`)}
    <${Section} title="Other metadata">
      ${others.length > most && html`<button class="link" onClick=${() => setMost(Infinity)}>${plural(others.length - most, "more name")}</button>`}
      <${Field} value="" onSave=${add} aria-label="Metadata as name=value" placeholder="name=value" />
    <//>`;
}

export function FilterPanel({ onClose }) {
  const parameters = useParameters();
  const { value, error, isStale } = useFacets(filtersOf(parameters));
  const shared = { parameters, facets: value };
  const panel = useRef();
  useEffect(() => panel.current.focus(), []);
  // An option that is chosen may vanish, and must not take the keyboard's place with it.
  useEffect(() => void (document.activeElement === document.body && panel.current.focus()), [parameters, value]);
  return html`<aside id="filters" aria-label="Filters" tabindex="-1" ref=${panel} onKeyDown=${(event) => event.key === "Escape" && onClose()}>
    <div class="heading">
      <h2>Filters</h2>
      <span class="faint">${value && !isStale && plural(value.assets, "video")}</span>
      <${IconButton} icon="close" label="Close the filters" onClick=${onClose} />
    </div>
    ${error && html`<p class="problem" role="alert">${error.message}</p>`}
    <${Section} title="Words">
      <div class="pair">
        <${Typed} parameters=${parameters} name="said" label="Said" />
        <${Typed} parameters=${parameters} name="shown" label="Shown on screen" />
      </div>
    <//>
    <${Folders} ...${shared} />
    <${Dates} ...${shared} />
    <${Metadata} ...${shared} />
    <${Section} title="Length of the video">
      <div class="pair">
        <${Typed} parameters=${parameters} name="min_duration" label="At least (s)" type="number" min="0" step="any" />
        <${Typed} parameters=${parameters} name="max_duration" label="At most (s)" type="number" min="0" step="any" />
      </div>
    <//>
  </aside>`;
}
