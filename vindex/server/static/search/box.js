// The search box. The first example of a search, a picture or a moment, sits in it until it is taken out.

import { useParameters } from "../address.js";
import { Icon, IconButton } from "../icons.js";
import { html, useLayoutEffect, useRef, useState } from "../ui.js";
import { dropExample, searchPicture, searchWords } from "./asking.js";
import { Example, examplesIn } from "./examples.js";

export function SearchBox({ children }) {
  const parameters = useParameters();
  const [text, setText] = useState("");
  const [box, chooser] = [useRef(), useRef()];
  const query = parameters.get("query") ?? "";
  const example = examplesIn(parameters).find(([name]) => name !== "unlike");
  // What has been typed but not sent stays while filters are chosen.
  useLayoutEffect(() => setText(query), [query, `${example}`]);
  useLayoutEffect(() => void (parameters.size || !matchMedia("(hover: hover)").matches || box.current.focus()), []);

  function submit(event) {
    event.preventDefault();
    searchWords(box.current.value.trim());
    if (matchMedia("(hover: none)").matches) box.current.blur(); // A phone's keyboard would hide the results.
  }
  function takeOutExample() {
    dropExample(...example);
    box.current.focus();
  }
  function onKeyDown(event) {
    if (event.key === "Backspace" && example && !text && !event.repeat) takeOutExample();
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
    ${example && html`<${Example} example=${example} onDrop=${takeOutExample} />`}
    <input id="query" ref=${box} type="search" enterkeyhint="search" autocomplete="off" maxlength="2000" aria-label="What to look for"
      placeholder=${example ? "Add words" : "Describe a moment"} value=${text} onInput=${(event) => setText(event.target.value)} onKeyDown=${onKeyDown} />
    <${IconButton} icon="picture" label="Search by a picture" onClick=${() => chooser.current.click()} />
    <input ref=${chooser} type="file" accept="image/*" hidden onChange=${choose} />
    ${children}
  </form>`;
}
