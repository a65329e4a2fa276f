// Starts the page.

import { watchCollections } from "./collections/state.js";
import { startSession } from "./session.js";
import { App } from "./shell/app.js";
import { html, render } from "./ui.js";

watchCollections();
await startSession();
render(html`<${App} />`, document.body);
