// Beside each line of a hot loop: its variables, strides and misses. And how the loop walks them.
const accessesByLine = groupBy(table("accesses"), (row) => row.scope);
const MOST_WALKS = 2;

pictures.set("accesses", NO_PICTURE);

function describeStride({ stride, size }) {
  if (stride === null) return "no stride";
  if (stride === 0) return "one address";
  return `${stride <= size ? "in order, " : ""}stride ${formatNumber(stride)} B`;
}

function drawAccess(row) {
  const count = row.loads + row.stores;
  const verb = row.stores === 0 ? "reads" : row.loads === 0 ? "writes" : "updates";
  const isWasteful = row.line_use < 0.6 && row.d1_misses > count / 20;
  const misses = [["D1", row.d1_misses], ["L2", row.l2_misses], ["last level", row.ll_misses]]
    .filter(([, value], i) => i === 0 || value >= count / 2000)
    .map(([level, value]) => `${level} ${formatShare(value, count)}`);
  return element("div", { class: isWasteful ? "line-note bad" : "line-note" },
    `${verb} `, linkOrText(objectAddress(row.object, row.variable), row.variable),
    `: ${describeStride(row)}; misses ${misses.join(", ")}`);
}

lineNotes.push((scopes) => {
  const rows = scopes.flatMap((scope) => accessesByLine.get(scope) ?? []);
  // A line that was inlined in several places shows the copy that is chosen, if one is.
  const chosen = rows.filter((row) => isWithin(row.scope, state.scope));
  return (chosen.length > 0 ? chosen : rows).map(drawAccess);
});

// The first cache lines that the loop meets, with the order of its accesses in them.
function drawWalk(row) {
  const MOST_LINES = 6;
  const lineSize = cacheLineSize();
  const steps = Math.min(row.trip, Math.ceil(MOST_LINES * lineSize / Math.min(row.stride, lineSize)));
  const pieces = new Map();
  const add = (address, text, series) => {
    const start = address % lineSize;
    const piece = { from: start / lineSize, to: Math.min(1, (start + row.size) / lineSize), color: color(series), text };
    pieces.set(address - start, [...pieces.get(address - start) ?? [], piece]);
  };
  for (let i = 0; i < steps; i++) add(i * row.stride, row.size * 12 >= lineSize ? i + 1 : "", 0);
  const comesBack = row.stride >= lineSize && row.outer_stride > 0 && row.outer_stride < lineSize;
  for (let i = 0; comesBack && i < steps; i++) add(i * row.stride + row.outer_stride, "", 1);
  const later = comesBack ? `; orange comes ${formatNumber(row.trip)} iterations later` : "";
  return strips(`How line ${lineOf(row.scope)} walks ${row.variable}`,
    `each row is a cache line of ${lineSize} B, and the numbers count the iterations${later}`,
    [...pieces].slice(0, MOST_LINES).map(([offset, own]) => ({
      name: `+${formatNumber(offset)} B`, href: scopeAddress(row.scope), pieces: own, text: "",
    })));
}

scopeDetails.push((scope) => {
  if (!["loop", "line"].includes(kindOf(scope))) return [];
  const walks = table("accesses").filter((row) => row.stride > 0 && isWithin(row.scope, scope));
  return [...groupBy(walks, (row) => row.stride).values()].slice(0, MOST_WALKS).map(([row]) => drawWalk(row));
});
