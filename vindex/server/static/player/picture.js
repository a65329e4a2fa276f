// The stored picture for a time.

import { url } from "../api.js";
import { useImage } from "../image.js";
import { html } from "../ui.js";

export function Picture({ asset, time, ...rest }) {
  const source = useImage(url("pictures", asset.asset_id, { time: Math.max(0, Math.min(time, asset.duration - 0.01)).toFixed(2) }));
  return source && html`<img alt="" draggable=${false} src=${source} ...${rest} />`;
}
