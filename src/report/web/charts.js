// Kinds of picture. They know nothing of the result, and each returns a figure, or undefined if it
// has nothing to show.
const MOST_BARS = 12;
const color = (number) => `var(--series-${number % 8})`;

function figure(title, caption, ...content) {
  return element("figure", { class: "panel" },
    element("figcaption", {}, title), element("p", { class: "faint" }, caption), ...content);
}

// The first `texts` columns are aligned left. Narrow windows show each row as a list.
function tableOf(columns, rows, texts = 1) {
  const kind = (i) => (i < texts ? "text" : undefined);
  const cell = (content, i) => element("td", { class: kind(i), "data-column": columns[i] }, content);
  return element("table", {},
    element("thead", {}, element("tr", {}, columns.map((name, i) => element("th", { class: kind(i) }, name)))),
    element("tbody", {}, rows.map((row) => element("tr", {}, row.map(cell)))));
}

// Each row has a name, maybe a link, a closing text, and pieces {from, to, color, tip, text} on a
// scale from 0 to 1. A piece's `half` can be "upper" or "lower".
function strips(title, caption, rows) {
  if (rows.length === 0) return undefined;
  const piece = ({ from, to, color: background, tip, text, half }) => element("span", {
    class: half, title: tip, style: `left: ${100 * from}%; width: ${100 * (to - from)}%; background: ${background}`,
  }, text);
  return figure(title, caption, element("div", { class: "strips" }, rows.flatMap((row) => [
    element("div", { class: "strip-name" }, linkOrText(row.href, row.name)),
    element("div", { class: "strip" }, row.pieces.map(piece)),
    element("div", { class: "strip-text" }, row.text),
  ])));
}

// Each bar has a name and a value, and maybe a link and a color. The first ones are shown.
function bars(title, caption, items, { most = largest(items.map((bar) => bar.value)), format = formatShort } = {}) {
  if (!(most > 0)) return undefined;
  const part = items.length > MOST_BARS ? `; ${MOST_BARS} of ${formatNumber(items.length)}` : "";
  return strips(title, caption + part, items.slice(0, MOST_BARS).map((bar) => ({
    ...bar,
    text: format(bar.value),
    pieces: bar.value > 0 ? [{ from: 0, to: bar.value / most, color: bar.color ?? color(0) }] : [],
  })));
}

function shape(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function label(x, y, anchor, text, style) {
  return shape("text", { x, y, "text-anchor": anchor, class: style }, text);
}

function logarithmicScale(base, values, from, to) {
  const power = (value) => Math.log(value) / Math.log(base);
  const [low, high] = [power(smallest(values)), power(largest(values))];
  const stride = Math.max(1, Math.ceil((high - low) / 5));
  const ticks = [];
  for (let at = Math.ceil(low - 1e-9); at <= high + 1e-9; at += stride) ticks.push(base ** at);
  return { ticks, place: (value) => from + (to - from) * (power(value) - low) / (high - low || 1) };
}

function makeScale(axis, values, from, to) {
  if (axis.base) return logarithmicScale(axis.base, values, from, to);
  const most = axis.most ?? (largest(values) || 1);
  const decade = 10 ** Math.floor(Math.log10(most / 4));
  const step = [1, 2, 5, 10].map((factor) => factor * decade).find((size) => most / size <= 5);
  const end = axis.most ?? Math.ceil(most / step) * step;
  const ticks = Array.from({ length: Math.floor(end / step + 1e-9) + 1 }, (_, i) => i * step);
  return { ticks, place: (value) => from + (to - from) * value / end };
}

function seriesPath({ points, style = "line" }, stroke, xs, ys) {
  const steps = points.map(([x, y]) => `${xs.place(x).toFixed(1)},${ys.place(y).toFixed(1)}`);
  if (style === "columns") {
    const d = steps.map((step) => `M${step}V${ys.place(0)}`).join("");
    return shape("path", { d, style: `stroke: ${stroke}`, "stroke-width": xs.place(0.9) - xs.place(0) });
  }
  const isLine = style === "line" && steps.length > 1;
  return shape("path", {
    d: isLine ? `M${steps.join("L")}` : steps.map((step) => `M${step}h0`).join(""),
    fill: "none", style: `stroke: ${stroke}`, "stroke-width": isLine ? 1.6 : 4, "stroke-linecap": "round",
  });
}

// The pointer and the arrow keys choose a point, whose values the returned line then gives.
function addReadout(picture, spots) {
  const readout = element("p", { class: "readout faint", role: "status" }, "Point at it, or use the arrow keys.");
  const ring = shape("circle", { r: 0, class: "ring" });
  let chosen = -1;
  const choose = (index) => {
    chosen = Math.max(0, Math.min(spots.length - 1, index));
    fill(ring, { cx: spots[chosen].x, cy: spots[chosen].y, r: 5 }, []);
    readout.textContent = spots[chosen].describe();
  };
  picture.append(ring);
  picture.addEventListener("pointermove", (event) => {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.getScreenCTM().inverse());
    const distances = spots.map((spot) => Math.hypot(3 * (spot.x - at.x), spot.y - at.y));
    choose(distances.indexOf(smallest(distances)));
  });
  picture.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1, Home: -Infinity, End: Infinity }[event.key];
    if (!step) return;
    choose(chosen + step);
    event.preventDefault();
  });
  return readout;
}

function legend(entries) {
  return element("ul", { class: "legend" }, entries.map((entry) => element("li", {},
    element("span", { class: "swatch", style: `background: ${entry.color}` }), linkOrText(entry.href, entry.name))));
}

// A series has a name, points [x, y, name], and maybe a color, a link, and the style "dots" or
// "columns". An axis has a title, and maybe a format, an end, and a logarithm's base. Marks are lines
// across x, and bands are ranges of it.
function plot(title, caption, { x, y, series, marks = [], bands = [] }) {
  const points = series.flatMap((one) => one.points);
  if (points.length === 0) return undefined;
  const width = Math.min(460, innerWidth - 50);
  const [left, right, top, bottom] = [56, width - 24, 20, 170];
  const across = [...points.map((point) => point[0]), ...marks.map((mark) => mark.at), ...bands.map((band) => band[1])];
  const xs = makeScale(x, across, left, right);
  const ys = makeScale(y, points.map((point) => point[1]), bottom, top);
  const [formatX, formatY] = [x.format ?? formatNumber, y.format ?? formatShort];
  const colored = series.map((one, i) => ({ color: color(i), ...one }));
  const picture = shape("svg", { viewBox: `0 0 ${width} ${bottom + 38}`, role: "img", tabindex: 0, "aria-label": title },
    bands.map(([from, to]) => shape("rect", {
      x: xs.place(from), width: xs.place(to) - xs.place(from), y: top, height: bottom - top, class: "band",
    })),
    ys.ticks.flatMap((tick) => [
      shape("line", { x1: left, x2: right, y1: ys.place(tick), y2: ys.place(tick), class: "rule" }),
      label(left - 5, ys.place(tick) + 4, "end", formatY(tick), "faint"),
    ]),
    xs.ticks.map((tick) => label(xs.place(tick), bottom + 15, "middle", formatX(tick), "faint")),
    marks.flatMap(({ at, name }) => [
      shape("line", { x1: xs.place(at), x2: xs.place(at), y1: top, y2: bottom, class: "mark" }),
      label(xs.place(at), top - 5, "middle", name),
    ]),
    label((left + right) / 2, bottom + 31, "middle", x.title),
    fill(label(-(top + bottom) / 2, 11, "middle", y.title), { transform: "rotate(-90)" }, []),
    colored.map((one) => seriesPath(one, one.color, xs, ys)));
  const spots = series.flatMap((one) => one.points.map(([a, b, name]) => ({
    x: xs.place(a),
    y: ys.place(b),
    describe: () => `${one.name}, ${name ?? `${x.title} ${formatX(a)}`}: ${y.title} ${formatNumber(b)}`,
  })));
  const readout = addReadout(picture, spots.sort((a, b) => a.x - b.x));
  const hasLegend = series.length > 1 || series[0].href !== undefined;
  return figure(title, caption, picture, readout, hasLegend && legend(colored.slice(0, 2 * MOST_BARS)));
}
