// The stored picture for a time.

import { url } from "../api.js";
import { html, useState } from "../ui.js";

// While one is loading no other is asked for, so a drag costs a few requests, not one a pixel.
export function Picture({ asset, time, ...rest }) {
  const wanted = url("pictures", asset.asset_id, { time: Math.min(time, asset.duration).toFixed(2) });
  const [last] = useState({ address: wanted, isLoading: true });
  const [isMissing, setMissing] = useState(false);
  const [, redraw] = useState();
  if (!last.isLoading && last.address !== wanted) Object.assign(last, { address: wanted, isLoading: true });
  const ended = ({ type }) => {
    last.isLoading = false;
    setMissing(type === "error");
    redraw(last.address);
  };
  return html`<img alt="" draggable=${false} src=${last.address} data-missing=${isMissing} onLoad=${ended} onError=${ended} ...${rest} />`;
}
