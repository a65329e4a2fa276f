// The pictures and moments that a search goes by. The first sits in the search box, and the others are chips.

import { useAnswer } from "../answer.js";
import { useAssetName } from "../footage/asset-name.js";
import { Picture } from "../footage/picture.js";
import { range } from "../format.js";
import { Icon, IconButton } from "../icons.js";
import { html, useEffect, useMemo } from "../ui.js";
import { exampleOf } from "./asking.js";
import { findPicture } from "./pictures.js";

// Each is [the URL parameter, its value].
export const examplesIn = (parameters) => ["picture", "like", "unlike"].flatMap((name) => parameters.getAll(name).map((value) => [name, value]));

function PictureExample({ id }) {
  const { value: file, isStale } = useAnswer(id, () => findPicture(id));
  const source = useMemo(() => file && URL.createObjectURL(file), [file]);
  useEffect(() => () => URL.revokeObjectURL(source), [source]);
  return html`<span class="picture"><${Icon} name="picture" />${file && html`<img src=${source} alt="" />`}</span>
    <span class="ellipsis">${isStale ? "" : (file?.name ?? "A picture")}</span>`;
}

const MomentExample = ({ moment }) =>
  html`<${Picture} moment=${moment} size=${160} /><span class="ellipsis">${useAssetName(moment.asset_id)}, ${range(moment)}</span>`;

export const Example = ({ example: [name, value], label, onDrop }) =>
  html`<span class="example ${name}">
    ${label && html`<small>${label}</small>`}
    ${name === "picture" ? html`<${PictureExample} key=${value} id=${value} />` : html`<${MomentExample} moment=${exampleOf(value)} />`}
    <${IconButton} icon="close" label="Stop searching by this example" onClick=${onDrop} />
  </span>`;
