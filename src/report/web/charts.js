// Kinds of picture, as SVG. They know nothing of the result.
const WIDTH = 460;
const COLORS = ["#3b7dd8", "#e2701f", "#2f9e6b", "#b455c4", "#c9a21a", "#d64560", "#26a3b5", "#8a8f99"];
const MOST_BARS = 12;

function shape(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const tip = (text) => shape("title", {}, text);
const clipped = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}\u2026` : text);

function label(x, y, anchor, text, style = "") {
  return shape("text", { x, y, "text-anchor": anchor, class: style }, text);
}

function addFigure(title, caption, height, shapes) {
  const picture = shape("svg", { viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": title });
  byId("pictures").append(element("figure", {},
    element("figcaption", {}, title), element("p", {}, caption), fill(picture, {}, shapes)));
}

function addRows(title, { columns, rows, count }) {
  const cellText = (cell) => (typeof cell === "string" ? cell : formatNumber(cell));
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cellText(cell))));
  const caption = count > MOST_BARS ? `the first ${MOST_BARS} of ${formatNumber(count)} rows` : "";
  byId("pictures").append(element("figure", {},
    element("figcaption", {}, title), element("p", {}, caption),
    element("table", {}, line("th", columns), ...rows.slice(0, MOST_BARS).map((row) => line("td", row)))));
}

// Each row has a name, pieces {from, to, color, tip} on a scale from 0 to 1, and a closing text.
function addStrips(title, caption, rows) {
  const [left, right, step] = [190, WIDTH - 62, 18];
  const shapes = rows.flatMap((row, i) => [
    fill(label(left - 6, step * i + 18, "end", clipped(row.name, 31)), {}, [tip(row.name)]),
    shape("line", { x1: left, x2: right, y1: step * i + 14, y2: step * i + 14, class: "rule" }),
    ...row.pieces.map((piece) => shape("rect", {
      x: left + piece.from * (right - left), y: step * i + 8, height: 12, style: `fill: ${piece.color}`,
      width: Math.max(1.5, (piece.to - piece.from) * (right - left)),
    }, tip(piece.tip))),
    label(right + 6, step * i + 18, "start", row.text, "faint"),
  ]);
  if (rows.length > 0) addFigure(title, caption, step * rows.length + 10, shapes);
}

// Each bar is [name, value].
function addBars(title, unit, bars, { most = largest(bars.map(([, value]) => value)), keepsOrder } = {}) {
  if (!(most > 0)) return;
  const shown = keepsOrder && bars.length <= MOST_BARS ? bars : bars.slice().sort((a, b) => b[1] - a[1]);
  const part = bars.length > MOST_BARS ? `; the largest ${MOST_BARS} of ${formatNumber(bars.length)}` : "";
  addStrips(title, unit + part, shown.slice(0, MOST_BARS).map(([name, value]) => ({
    name,
    text: shortNumbers.format(value),
    pieces: value > 0 ? [{ from: 0, to: value / most, color: COLORS[0], tip: `${formatNumber(value)} ${unit}` }] : [],
  })));
}

function makeScale(axis, values, from, to) {
  if (axis.base) {
    const [low, high] = [smallest(values), largest(values)].map((v) => Math.log(v) / Math.log(axis.base));
    const stride = Math.max(1, Math.ceil((high - low) / 6));
    const ticks = [];
    for (let power = Math.ceil(low - 1e-9); power <= high + 1e-9; power += stride) ticks.push(axis.base ** power);
    const place = (v) => from + (to - from) * (Math.log(v) / Math.log(axis.base) - low) / (high - low || 1);
    return { ticks, place };
  }
  const most = axis.most ?? (largest(values) || 1);
  const decade = 10 ** Math.floor(Math.log10(most / 4));
  const step = [1, 2, 5, 10].map((factor) => factor * decade).find((size) => most / size <= 5);
  const ticks = Array.from({ length: Math.ceil(most / step) + 1 }, (_, i) => i * step);
  return { ticks, place: (v) => from + (to - from) * v / ticks.at(-1) };
}

// Each series has a name and points [x, y]. An axis has a title, and may have a logarithm's base.
function addPlot(title, caption, { x, y, series, marks = [], joined = true }) {
  const points = series.flatMap((one) => one.points);
  if (points.length === 0) return;
  const [left, right, top, bottom] = [52, WIDTH - 24, 24, 180];
  const xs = makeScale(x, [...points.map((p) => p[0]), ...marks.map((mark) => mark.at)], left, right);
  const ys = makeScale(y, points.map((p) => p[1]), bottom, top);
  const shapes = [
    ...ys.ticks.flatMap((tick) => [
      shape("line", { x1: left, x2: right, y1: ys.place(tick), y2: ys.place(tick), class: "rule" }),
      label(left - 5, ys.place(tick) + 4, "end", formatNumber(tick), "faint"),
    ]),
    ...xs.ticks.map((tick) => label(xs.place(tick), bottom + 15, "middle", (x.format ?? formatNumber)(tick), "faint")),
    ...marks.flatMap(({ at, name }) => [
      shape("line", { x1: xs.place(at), x2: xs.place(at), y1: top, y2: bottom, class: "mark" }),
      label(xs.place(at), top - 5, "middle", name),
    ]),
    label((left + right) / 2, bottom + 31, "middle", x.title),
    fill(label(-(top + bottom) / 2, 11, "middle", y.title), { transform: "rotate(-90)" }, []),
  ];
  series.forEach((one, i) => {
    const stroke = COLORS[i % COLORS.length];
    const steps = one.points.map(([a, b]) => `${xs.place(a).toFixed(1)},${ys.place(b).toFixed(1)}`);
    const isLine = joined && steps.length > 1;
    shapes.push(shape("path", {
      d: isLine ? `M${steps.join("L")}` : steps.map((step) => `M${step}h0`).join(""),
      fill: "none", stroke, "stroke-width": isLine ? 1.6 : 4, "stroke-linecap": "round",
    }, tip(one.name)));
    if (series.length > 1 && series.length <= COLORS.length) {
      const key = label(left + i * (right - left) / series.length, 12, "start", one.name);
      shapes.push(fill(key, { style: `fill: ${stroke}` }, []));
    }
  });
  addFigure(title, caption, bottom + 38, shapes);
}
