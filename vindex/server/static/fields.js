// Boxes to type in. What arrives from the server never overwrites what is being typed.

import { cell, useCell } from "./cell.js";
import { draftTexts } from "./drafts.js";
import { complain } from "./toast.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "./ui.js";

const draftsInUse = cell([]); // the names of those whose field is on the page, or is still saving

// Calls `onSave(text)` at Enter, on leaving, and after a `pause` in typing if one is given.
// If that fails, the text stays in the box, marked as not saved.
// With `keepAs`, which is { name, about }, the text is also kept as a draft until it is saved.
export function Field({ value, onSave, pause, keepAs, tag = "input", ...rest }) {
  const [draft, setDraft] = useState(() => (keepAs && draftTexts.get(keepAs.name)?.text) ?? null);
  const [hasFailed, setFailed] = useState(draft !== null);
  const unsaved = useRef(draft);
  const [timer, box, latestSave] = [useRef(), useRef(), useRef()];

  async function save() {
    clearTimeout(timer.current);
    const text = unsaved.current;
    if (text === null) return;
    unsaved.current = null;
    try {
      if (box.current?.validity.valid === false) throw new Error(box.current.validationMessage);
      if (text !== value) await onSave(text);
      if (keepAs && draftTexts.get(keepAs.name)?.text === text) draftTexts.set(keepAs.name, null);
      setDraft((now) => (now === text ? null : now));
      setFailed(false);
    } catch (error) {
      unsaved.current ??= text;
      setFailed(true);
      complain(error);
    }
  }
  function type(text) {
    setDraft((unsaved.current = text));
    if (keepAs) draftTexts.set(keepAs.name, text === null ? null : { text, about: keepAs.about });
    clearTimeout(timer.current);
    if (pause && text !== null) timer.current = setTimeout(() => latestSave.current(), pause);
  }
  function onKeyDown(event) {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      latestSave.current();
    } else if (event.key === "Escape" && draft !== null) {
      event.stopPropagation();
      type(null);
      setFailed(false);
    }
  }
  // Leaving the box starts a save, and removing the box must wait for that one too.
  const saving = useRef();
  latestSave.current = () => (saving.current = Promise.all([saving.current, save()]));
  useLayoutEffect(() => {
    if (!keepAs) return () => clearTimeout(timer.current);
    draftsInUse.set([...draftsInUse.get(), keepAs.name]);
    return () => latestSave.current().then(() => draftsInUse.set(draftsInUse.get().toSpliced(draftsInUse.get().indexOf(keepAs.name), 1)));
  }, []);

  return html`<${tag} ref=${box} autocomplete="off" ...${rest} value=${draft ?? value} aria-invalid=${hasFailed}
    onInput=${(event) => type(event.target.value)} onBlur=${() => latestSave.current()} onKeyDown=${onKeyDown} />`;
}

// Shows text that could not be saved and whose field has gone, for example with its select.
export function UnsavedTexts() {
  const drafts = Object.entries(useCell(draftTexts.all));
  const inUse = useCell(draftsInUse);
  useEffect(() => {
    if (!drafts.length) return;
    const askFirst = (event) => event.preventDefault();
    addEventListener("beforeunload", askFirst);
    return () => removeEventListener("beforeunload", askFirst);
  }, [drafts.length > 0]);
  return drafts
    .filter(([name]) => !inUse.includes(name))
    .map(
      ([name, { text, about }]) => html`<section key=${name} class="panel unsaved" role="alert">
        <div class="heading">
          <p>${about} was not saved. You can copy it from here.</p>
          <button onClick=${() => draftTexts.set(name, null)}>Discard</button>
        </div>
        <textarea readonly aria-label="Unsaved text" value=${text} />
      </section>`,
    );
}
