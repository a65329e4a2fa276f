// The search box. An example to search by, a picture or a moment, sits in it while it is in force.

import { only, useParameters } from "../address.js";
import { useAnswer } from "../answer.js";
import { EXAMPLE } from "../filters/filters.js";
import { useAssetName } from "../footage/asset-name.js";
import { Picture } from "../footage/picture.js";
import { range } from "../format.js";
import { Icon, IconButton } from "../icons.js";
import { html, useEffect, useLayoutEffect, useMemo, useRef, useState } from "../ui.js";
import { likeOf, search, searchPicture } from "./asking.js";
import { findPicture } from "./pictures.js";

function OwnPicture({ id }) {
  const { value: file, isStale } = useAnswer(id, () => findPicture(id));
  const source = useMemo(() => file && URL.createObjectURL(file), [file]);
  useEffect(() => () => URL.revokeObjectURL(source), [source]);
  return html`<span class="picture"><${Icon} name="picture" />${file && html`<img src=${source} alt="" />`}</span>
    <span class="ellipsis">${isStale ? "" : (file?.name ?? "A picture")}</span>`;
}

const OwnMoment = ({ moment }) =>
  html`<${Picture} moment=${moment} size=${160} /><span class="ellipsis">${useAssetName(moment.asset_id)}, ${range(moment)}</span>`;

export function SearchBox({ children }) {
  const parameters = useParameters();
  const [text, setText] = useState("");
  const [box, chooser] = [useRef(), useRef()];
  const query = parameters.get("query") ?? "";
  const picture = parameters.get("picture");
  const hasExample = picture || parameters.has("like");
  // What has been typed but not sent stays while filters are chosen.
  useLayoutEffect(() => setText(query), [query, `${only(parameters, EXAMPLE)}`]);
  useLayoutEffect(() => void (parameters.size || !matchMedia("(hover: hover)").matches || box.current.focus()), []);

  function submit(event) {
    event.preventDefault();
    const typed = box.current.value.trim();
    search(typed ? { query: typed } : Object.fromEntries(only(parameters, EXAMPLE)));
    if (matchMedia("(hover: none)").matches) box.current.blur(); // A phone's keyboard would hide the results.
  }
  function dropExample() {
    search({ query: text.trim() });
    box.current.focus();
  }
  function onKeyDown(event) {
    if (event.key === "Backspace" && hasExample && !text && !event.repeat) dropExample();
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    document.querySelector("main .open:not([tabindex='-1'])")?.focus();
  }
  function choose({ target }) {
    searchPicture(target.files[0]);
    target.value = "";
  }
  return html`<form class="box" role="search" onSubmit=${submit}>
    <button class="quiet square" aria-label="Search" tabindex="-1"><${Icon} name="search" /></button>
    ${hasExample &&
    html`<span class="example">
      ${picture ? html`<${OwnPicture} key=${picture} id=${picture} />` : html`<${OwnMoment} moment=${likeOf(parameters)} />`}
      <${IconButton} icon="close" label="Stop searching by this example" onClick=${dropExample} />
    </span>`}
    <input id="query" ref=${box} type="search" enterkeyhint="search" autocomplete="off" maxlength="2000" aria-label="What to look for"
      placeholder=${hasExample ? "Or type" : "Describe a moment"} value=${text} onInput=${(event) => setText(event.target.value)} onKeyDown=${onKeyDown} />
    <${IconButton} icon="picture" label="Search by a picture" onClick=${() => chooser.current.click()} />
    <input ref=${chooser} type="file" accept="image/*" hidden onChange=${choose} />
    ${children}
  </form>`;
}
