// The notice that a view shows when it is empty or has failed, and the title of the browser's tab.

import { Icon } from "./icons.js";
import { html, useEffect } from "./ui.js";

export const Notice = ({ icon, title, children }) =>
  html`<section class="notice" role="status">
    <span class="emblem"><${Icon} name=${icon} /></span>
    <h1>${title}</h1>
    ${children}
  </section>`;

export const Failure = ({ error, again }) =>
  html`<${Notice} icon="warning" title="That did not work">
    <p>${error.message}</p>
    ${again && html`<button onClick=${again}>Try again</button>`}
  <//>`;

export function useTitle(title) {
  useEffect(() => void (document.title = title ? `${title} – vindex` : "vindex"), [title]);
}
