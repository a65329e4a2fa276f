// Preact, with templates that need no build step. What is put into a template stays text.

import htm from "./vendor/htm.js";
import { h } from "./vendor/preact.js";

export * from "./vendor/hooks.js";
export { render } from "./vendor/preact.js";
export const html = htm.bind(h);
