// Choosing filters, from the folders, dates and metadata that the library has. Each applies at once.

import { address, amend, changed, go, useParameters, without } from "../address.js";
import { get, withOptions } from "../api.js";
import { Field } from "../fields.js";
import { month, plural } from "../format.js";
import { Icon, IconButton } from "../icons.js";
import { status } from "../session.js";
import { html, useEffect, useRef, useState } from "../ui.js";
import { periodOf } from "./chips.js";
import { facetsOf, useFacets } from "./facets.js";
import { condition, filtersOf, labelled, leadingTo, partsOf, period, toggled } from "./filters.js";

const FEW = 6;

// A click may first save a field, so it must change the parameters as they are then, and not as they were drawn.
const here = () => address.get().parameters;

const Section = ({ title, children }) => html`<section aria-label=${title}><h3>${title}</h3>${children}</section>`;

// An option is { label, title, assets, isOn, choose }.
function Options({ options, icon }) {
  const [most, setMost] = useState(FEW);
  const shown = options.filter((option, at) => at < most || option.isOn);
  return html`<div class="options">
    ${shown.map(
      ({ label, title, assets, isOn, choose }) => html`<button key=${title ?? label} aria-pressed=${isOn} title=${title} onClick=${choose}>
        <${Icon} name=${isOn ? "check" : icon} /><span class="ellipsis">${label}</span><small>${assets.toLocaleString()}</small>
      </button>`,
    )}
    ${shown.length < options.length && html`<button class="link" onClick=${() => setMost(most * 10)}>More</button>`}
  </div>`;
}

const Typed = ({ parameters, name, label, ...rest }) =>
  html`<label>${label}<${Field} value=${parameters.get(name) ?? ""} onSave=${(text) => amend({ [name]: text.trim() })} ...${rest} /></label>`;

// A relative path is looked for under the open folder, under each root, and then under the folders
// that lead to the roots and to the library's top folders.
async function chooseFolder(text) {
  const typed = text.trim();
  if (!typed || /^([\\/]|\w+:[\\/])/.test(typed)) return amend({ folder: typed });
  const { roots } = status.get();
  const tops = (await facetsOf({})).folders.slice(0, FEW).map(({ path }) => path);
  const above = [...roots, ...tops].flatMap((path) => leadingTo(path).reverse());
  for (const base of new Set([...here().getAll("folder"), ...roots, ...above])) {
    const separator = base.includes("/") ? "/" : "\\";
    const folder = [base, ...typed.split(/[\\/]/).filter((part) => part && part !== ".")].join(separator);
    if ((await get(withOptions("api/assets", { folder, limit: 1 }))).length) return amend({ folder });
  }
  throw new Error(`The library has no folder called ${typed}.`);
}

function Folders({ parameters, facets }) {
  const options = labelled(facets?.folders ?? [], parameters.get("folder")).map(({ path, label, assets }) => ({
    label,
    title: path,
    assets,
    choose: () => amend({ folder: path }),
  }));
  return html`<${Section} title="Folder">
    <${Options} options=${options} icon="folder" />
    <${Typed} parameters=${parameters} name="folder" onSave=${chooseFolder} aria-label="A folder's path" placeholder="Or type its path" />
  <//>`;
}

// Years, or the months of the one year that is left.
function Dates({ parameters, facets }) {
  const dated = (facets?.months ?? []).filter((group) => group.month).toSorted((a, b) => b.month.localeCompare(a.month));
  const years = Map.groupBy(dated, (group) => group.month.slice(0, 4));
  const groups = years.size > 1 ? [...years] : dated.map((group) => [group.month, [group]]);
  const options = groups.map(([text, months]) => {
    const isOn = periodOf(parameters) === text;
    return {
      label: text.length > 4 ? month(text) : text,
      assets: months.reduce((sum, group) => sum + group.assets, 0),
      isOn,
      choose: () => (isOn ? go(without(here(), Object.keys(period(text)))) : amend(period(text))),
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

// A name has either values to match or bounds, so a condition replaces those of the other kind.
function addCondition(name, sign, value) {
  const holds = (other) => other.name !== name || (sign === "=" ? other.sign === "=" : other.sign !== "=" && other.sign[0] !== sign[0]);
  const kept = here().getAll("where").filter((text) => holds(partsOf(text)));
  amend({ where: [...new Set([...kept, condition(name, value, sign)])] });
}

// A name that is filtered by still offers its other values, since any of several may be allowed.
function Values({ parameters, facets, name }) {
  const chosen = parameters.getAll("where");
  const rest = chosen.filter((text) => partsOf(text).name !== name);
  const wider = useFacets(rest.length < chosen.length ? filtersOf(changed(parameters, { where: rest })) : null).value;
  const values = (wider ?? facets)?.metadata.find((key) => key.name === name)?.values ?? [];
  const counts = new Map();
  for (const { value, assets } of values) counts.set(`${value}`, (counts.get(`${value}`) ?? 0) + assets);
  const options = [...counts].map(([label, assets]) => ({
    label,
    assets,
    isOn: chosen.includes(condition(name, label)),
    choose: () => (chosen.includes(condition(name, label)) ? go(toggled(here(), "where", condition(name, label))) : addCondition(name, "=", label)),
  }));
  return html`<${Section} title=${name}><${Options} options=${options} icon="tag" /><//>`;
}

function Metadata({ parameters, facets }) {
  const [most, setMost] = useState(FEW);
  const chosen = [...new Set(parameters.getAll("where").map((text) => partsOf(text).name))];
  const others = (facets?.metadata ?? []).filter(({ name }) => !chosen.includes(name));
  const names = [...chosen, ...others.slice(0, most).map((key) => key.name)].sort();
  function add(text) {
    const [, name, sign, value] = text.trim().match(/^(.+?)\s*([<>]=?|=)\s*(.*)$/) ?? [];
    if (!name) throw new Error("Write a name, a sign and a value, as in project=spring or rating>=4.");
    if (sign !== "=" && !/^(-?\d+(\.\d+)?$|\d{4}-\d\d-\d\d)/.test(value)) throw new Error("Compare with a number or a date, as in rating>=4.");
    addCondition(name, sign, value);
  }
  return html`
    ${names.map((name) => html`<${Values} key=${name} parameters=${parameters} facets=${facets} name=${name} />`)}
    <${Section} title="Other metadata">
      ${others.length > most && html`<button class="link" onClick=${() => setMost(Infinity)}>${plural(others.length - most, "more name")}</button>`}
      <${Field} value="" onSave=${add} aria-label="Metadata as name=value" placeholder="project=spring or rating>=4" />
    <//>`;
}

export function FilterPanel({ onClose }) {
  const parameters = useParameters();
  const { value, error, isStale } = useFacets(filtersOf(parameters));
  const shared = { parameters, facets: value };
  const panel = useRef();
  // An option may vanish once it is chosen. The focus then stays in the panel.
  const focused = useRef();
  useEffect(() => {
    if (focused.current?.isConnected === false && document.activeElement === document.body) panel.current.focus({ preventScroll: true });
  }, [parameters, value]);
  // Leaving a field applies it, which redraws the options. So a button takes the focus only once it has been clicked.
  const holdFocus = (event) => event.target.closest("button") && event.preventDefault();
  const takeFocus = (event) => event.target.closest("button")?.focus();
  return html`<aside id="filters" aria-label="Filters" tabindex="-1" ref=${panel} onKeyDown=${(event) => event.key === "Escape" && onClose()}
    onFocusIn=${(event) => (focused.current = event.target)} onMouseDown=${holdFocus} onClickCapture=${takeFocus}>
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
