// Preact, with templates that need no build step. Values in a template are escaped, so they stay text.

import htm from "./vendor/htm.js";
import { h } from "./vendor/preact.js";

export * from "./vendor/hooks.js";
export { render } from "./vendor/preact.js";
export const html = htm.bind(h);
