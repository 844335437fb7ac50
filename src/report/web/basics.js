// The embedded data, and helpers. Users' text only ever becomes text nodes.
const byId = (id) => document.getElementById(id);

function unpack(base64) {
  const packed = atob(base64);
  const bytes = new Uint8Array(packed.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = packed.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

const data = await unpack(byId("data").textContent);

const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), -Infinity);
const smallest = (values) => -largest(values.map((value) => -value));
const falling = (items, valueOf) => items.slice().sort((a, b) => valueOf(b) - valueOf(a));

// Children that are false or undefined are left out, and so are attributes that are undefined.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children.flat()) {
    if (child !== false && child !== undefined) node.append(child);
  }
  return node;
}

function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function replace(id, ...children) {
  byId(id).replaceChildren();
  fill(byId(id), {}, children.flat());
}

const linkOrText = (href, text) => (href ? element("a", { href }, text) : text);

function groupBy(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return groups;
}

const wholeNumbers = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const fractions = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const shortNumbers = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

function formatNumber(value) {
  if (value === null || value === undefined) return "";
  return (Math.abs(value) >= 100 ? wholeNumbers : fractions).format(value);
}

const formatShort = (value) => (Math.abs(value) >= 1e6 ? shortNumbers.format(value) : formatNumber(value));
const formatShare = (part, whole) => `${(100 * part / (whole || 1)).toFixed(1)}%`;
const counted = (count, one, many = `${one}s`) => `${formatNumber(count)} ${count === 1 ? one : many}`;

function formatBytes(bytes) {
  if (bytes === null) return "";
  const power = bytes < 1 ? 0 : Math.min(5, Math.floor(Math.log2(bytes) / 10));
  return `${formatNumber(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power]}`;
}

// Metrics in nanoseconds are shown in milliseconds.
const metricTitle = (name) => name.replace(/_ns$/, " (ms)");
const shownValue = (name, value) => (value !== null && name.endsWith("_ns") ? value / 1e6 : value);

// A diagnosis, with a meter for its share of the run and the part of that which could be gained.
function findingCard({ heading, kind, style = "", parts, share, gain }) {
  const width = (fraction) => `width: ${100 * Math.min(fraction, 1)}%`;
  return element("li", { class: `finding panel ${style}` },
    element("div", { class: "headline" }, kind && element("span", { class: "kind" }, kind), heading),
    share > 0 && element("div", { class: "meter", "aria-hidden": true },
      element("div", { class: "share", style: width(share) }),
      element("div", { class: "gain", style: width(gain) })),
    parts.length > 0 && element("dl", {},
      parts.flatMap(([name, text]) => [element("dt", {}, name), element("dd", {}, text)])));
}
