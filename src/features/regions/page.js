// Regions that lie close together share a strip.
pictures.set("regions", (regions) => {
  const size = Number(settings.get("region-size"));
  const most = largest(regions.map((row) => row.accesses));
  const runs = [];
  regions.forEach((row, i) => {
    const before = regions[i - 1];
    if (!before || before.process !== row.process || row.address - before.address > 16 * size) runs.push([]);
    runs.at(-1).push(row);
  });
  const accessesOf = (run) => sum(run.map((row) => row.accesses));
  const busiest = new Set(runs.slice().sort((a, b) => accessesOf(b) - accessesOf(a)).slice(0, MOST_BARS));
  const caption = `regions of ${formatBytes(size)} from each address on, for ${ALL_CODE}; stronger colour, more accesses`;
  return strips("Address map", caption + cutNote("regions"), runs.filter((run) => busiest.has(run)).map((run) => {
    const span = run.at(-1).address - run[0].address + size;
    return {
      name: prefix(run[0]) + run[0].address,
      text: formatBytes(span),
      pieces: run.map((row) => ({
        from: (row.address - run[0].address) / span,
        to: (row.address - run[0].address + size) / span,
        color: `rgb(var(--heat) / ${0.15 + 0.85 * Math.sqrt(row.accesses / most)})`,
        tip: `${row.address}: ${formatNumber(row.accesses)} accesses, ${formatBytes(row.live_bytes)} live`,
      })),
    };
  }));
});
