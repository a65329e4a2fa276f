// Numbers, times and names as people read them.

const two = (number) => String(number).padStart(2, "0");

// As in 1:05 and 2:01:05.
export function length(seconds) {
  const whole = Math.floor(seconds);
  const minutes = Math.floor(whole / 60);
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes % 60)}`}:${two(whole % 60)}`;
}

// The same, with tenths.
export function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${length(tenths / 10)}.${tenths % 10}`;
}

export const range = (moment) => `${clock(moment.start)} – ${clock(moment.end)}`;

export function amount(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 59.95) return `${Number(seconds.toFixed(1))} s`;
  if (minutes < 60) return `${minutes} min`;
  return `${Math.floor(minutes / 60).toLocaleString()} h${minutes % 60 && minutes < 6000 ? ` ${minutes % 60} min` : ""}`;
}

export const bytes = (count) => (count < 1e9 ? `${(count / 1e6).toFixed(1)} MB` : `${(count / 1e9).toFixed(1)} GB`);

// Dates are on the camera's clock and have no zone. Reading and showing them as UTC leaves them unchanged.
const date = (text, parts) => new Date(text.replace(/T[\d:.]+$/, "$&Z")).toLocaleDateString(undefined, { timeZone: "UTC", ...parts });
export const day = (text) => date(text, { dateStyle: "medium" });
export const month = (text) => (text ? date(text, { year: "numeric", month: "long" }) : "No date");

export const lastPart = (path) => path.split(/[\\/]/).findLast(Boolean) ?? path;

export const nameOf = (item) => (item.path ? lastPart(item.path) : item.problem === "removed" ? "Unavailable video" : item.asset_id);

// Equal for two moments with the same video and points.
export const spanKey = ({ asset_id, start, end }) => `${Math.round(start * 1000)} ${Math.round(end * 1000)} ${asset_id}`;

// Tells a view's moments apart. A select has an id, and stays the same select when its points change.
export const keyOf = (moment) => (moment.id ? `select ${moment.id}` : spanKey(moment));

export const plural = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

export const joined = (...parts) => parts.filter(Boolean).join(" · ");
