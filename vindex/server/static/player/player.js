// The dialog in which a moment is played and trimmed.

import { useAnswer } from "../answer.js";
import { get, json, url } from "../api.js";
import { useCell } from "../cell.js";
import { amount, joined, keyOf, nameOf } from "../format.js";
import { IconButton } from "../icons.js";
import { html, useEffect, useLayoutEffect, useMemo, useRef, useState } from "../ui.js";
import { commandsFor } from "./commands.js";
import { Actions, Transport, Trim } from "./controls.js";
import { Deck, useDeck } from "./deck.js";
import { Frames, SAME_SECONDS } from "./frames.js";
import { useKeys } from "./keys.js";
import { Panel, rateLabel } from "./panel.js";
import { Points, pointsOf, withDraft } from "./points.js";
import { Screen } from "./screen.js";
import { Strip } from "./strip.js";
import { timecodeOf } from "./timecode.js";
import { around } from "./view.js";

const NONE = [];
const SKIP_MILLISECONDS = 1500;

// Gives [answer, error] for this URL, and never those of the previous one.
function useFetched(address) {
  const { value, error, isStale } = useAnswer(address ?? null, async (signal) => (address ? get(address, { signal }) : undefined));
  return [isStale ? undefined : value, error];
}

// An asset keeps its id when its file is replaced, so a moment's times may refer to other footage than the asset's.
async function assetFor({ asset_id, digest }, signal) {
  const asset = await get(url("assets", asset_id), { signal });
  if (!digest || !asset.duration) return asset;
  const [indexed] = await get("api/selects/check", { ...json({ selects: [{ asset_id, start: 0, end: SAME_SECONDS }] }), signal });
  if (indexed.digest !== digest) throw new Error("This file has been replaced by other footage since this moment was found. Search again to see what it holds now.");
  return asset;
}

function Opened({ dialog, asset, query, selectLabel, onSearchWithin, onRetry, onEnd, ...rest }) {
  const { moment } = rest;
  const key = keyOf(moment);
  const given = useMemo(() => pointsOf(moment, asset), [key, moment.start, moment.end, moment.exact]);
  const [deck] = useState(() => new Deck(asset, new Frames(asset), given.start));
  const [points] = useState(() => new Points(asset, deck));
  const [timecode] = useState(() => timecodeOf(asset));
  const [view, setView] = useState(() => around(deck.frames, given));
  useLayoutEffect(() => {
    deck.playThrough(points.get);
    points.open(withDraft(given, key, asset), key);
    setView(around(deck.frames, points.get()));
  }, [given]);

  // When playing straight through, footage that cannot be played is passed over after its reason has shown.
  deck.onEnd = onEnd;
  const problem = useDeck(deck, (state) => state.problem);
  useEffect(() => {
    const timer = problem && onEnd && setTimeout(() => deck.onEnd(), SKIP_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [problem, key]);

  const [shots = NONE, noShots] = useFetched(url("shots", asset.asset_id));
  const [lines = NONE, noLines] = useFetched(url("transcripts", asset.asset_id));
  const [relevance = NONE] = useFetched(query && url("relevance", asset.asset_id, { query }));
  const curve = useMemo(() => relevance.map(([start, evidence]) => ({ start, evidence })), [relevance]);

  const commands = commandsFor({ deck, points, given, shots, setView, ...rest });
  useKeys(dialog, commands);
  const shared = { asset, deck, timecode, shots, commands, points: useCell(points.state) ?? given };
  return html`
    <${Screen} ...${shared} onRetry=${onRetry} />
    <${Strip} ...${shared} curve=${curve} view=${view} setView=${setView} />
    <${Transport} ...${shared} />
    <${Trim} ...${shared} hasShots=${shots.length > 1} />
    <${Actions} commands=${commands} selectLabel=${selectLabel} />
    <${Panel} ...${shared} moment=${moment} lines=${lines} trouble=${noShots ?? noLines} onSearchWithin=${onSearchWithin} />
  `;
}

function Unopened({ dialog, reason, onStep, onRetry }) {
  useKeys(dialog, { stepMoment: onStep }, ["p", "n"]);
  return html`<div class="unopened" aria-busy=${!reason}>
    ${reason ? html`<p role="alert">${reason}</p><button onClick=${onRetry}>Try again</button>` : html`<i class="spinner" />`}
  </div>`;
}

export function Player({ onClose, isGuess, ...rest }) {
  const { moment, onStep } = rest;
  const dialog = useRef();
  const [attempt, setAttempt] = useState(0);
  const { value, error, isStale } = useAnswer([moment.asset_id, moment.digest ?? null, attempt], (signal) => assetFor(moment, signal));
  const asset = isStale ? undefined : value;
  useLayoutEffect(() => {
    const node = dialog.current;
    node.showModal();
    node.focus();
    return () => node.close(); // That gives the focus back to the view.
  }, []);
  const closed = ({ target }) => target.isConnected && onClose();
  const common = { dialog, onRetry: () => setAttempt(attempt + 1), ...rest };
  const facts = asset?.duration && [amount(asset.duration), asset.width && `${asset.width} × ${asset.height}`, rateLabel(asset), asset.path];
  return html`<dialog id="player" ref=${dialog} tabindex="-1" aria-labelledby="player-title" onClose=${closed}><div class="stage">
    <div class="masthead">
      <div><h2 id="player-title">${nameOf(asset ?? moment)}</h2><p>${joined(...(facts || []))}</p></div>
      ${onStep &&
      html`<${IconButton} icon="left" label="Previous moment" keys="P" onClick=${() => onStep(-1)} /><${IconButton} icon="right" label="Next moment" keys="N" onClick=${() => onStep(1)} />`}
      <${IconButton} icon="close" label="Close" onClick=${() => dialog.current.close()} />
    </div>
    ${asset?.duration
      ? html`<${Opened} key=${`${attempt} ${asset.asset_id}`} asset=${asset} ...${common} />`
      : html`<${Unopened} reason=${error?.message ?? (asset && `It could not be indexed: ${asset.reason}.`)} ...${common} />`}
    ${isGuess && html`<span class="guess" title="This may not show what you asked for.">Weaker match</span>`}
  </div></dialog>`;
}
