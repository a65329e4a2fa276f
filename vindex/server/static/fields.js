// Boxes to type in. What is being typed is never overwritten by what arrives from elsewhere.

import { complain } from "./toast.js";
import { html, useEffect, useRef, useState } from "./ui.js";

// Calls `onSave(text)` at Enter, on leaving, and after a `pause` in typing if one is given.
// If that fails, the text stays in the box, marked as not saved. With `mustKeep`, it is also saved
// if the box is taken away, and the browser asks before it closes the tab.
export function Field({ value, onSave, pause, mustKeep, tag = "input", ...rest }) {
  const [draft, setDraft] = useState(null);
  const [hasFailed, setFailed] = useState(false);
  const unsaved = useRef(null);
  const timer = useRef();

  async function save() {
    clearTimeout(timer.current);
    const text = unsaved.current;
    if (text === null) return;
    unsaved.current = null;
    try {
      if (text !== value) await onSave(text);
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
    clearTimeout(timer.current);
    if (pause && text !== null) timer.current = setTimeout(() => latest.current(), pause);
  }
  function onKeyDown(event) {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      save();
    } else if (event.key === "Escape" && draft !== null) {
      event.stopPropagation();
      type(null);
      setFailed(false);
    }
  }
  const latest = useRef();
  latest.current = save;
  useEffect(() => () => (mustKeep ? latest.current() : clearTimeout(timer.current)), []);
  useEffect(() => {
    if (draft === null || !mustKeep) return;
    const hold = (event) => event.preventDefault();
    addEventListener("beforeunload", hold);
    return () => removeEventListener("beforeunload", hold);
  }, [draft === null]);

  return html`<${tag} autocomplete="off" ...${rest} value=${draft ?? value} aria-invalid=${hasFailed}
    onInput=${(event) => type(event.target.value)} onBlur=${save} onKeyDown=${onKeyDown} />`;
}
