pictures.set("sharing_threads", (uses) => {
  const size = Number(settings.get("line-size"));
  const lines = groupBy(uses, (row) => prefix(row) + row.address);
  for (const [line, threads] of [...lines].slice(0, 3)) {
    addStrips(`Shared line: ${line}`, `bytes 0 to ${size - 1} that each thread uses; orange if it writes`,
      threads.slice(0, 2 * MOST_BARS).map((row) => ({
        name: `thread ${row.thread}: ${row.variable}`,
        text: `${row.first_byte}-${row.last_byte}`,
        pieces: [{
          from: row.first_byte / size, to: (row.last_byte + 1) / size, color: COLORS[row.writes > 0 ? 1 : 0],
          tip: `${formatNumber(row.reads)} reads and ${formatNumber(row.writes)} writes at ${row.source}`,
        }],
      })));
  }
});
