const MOST_SHARED_LINES = 3;

function drawSharedLine(line, threads) {
  const size = Number(settings.get("line-size"));
  const verdict = line.kind === "false" ? "False sharing" : "True sharing";
  return strips(`${verdict} on ${prefix(line)}${threads[0].variable}`,
    `the line moves between cores up to ${counted(line.contention, "time")}; each thread's bytes, orange if it writes`,
    threads.slice(0, 2 * MOST_BARS).map((row) => ({
      name: `thread ${row.thread}`,
      href: row.scope > 0 ? scopeAddress(row.scope) : undefined,
      text: `bytes ${row.first_byte}-${row.last_byte}`,
      pieces: [{
        from: row.first_byte / size, to: (row.last_byte + 1) / size, color: color(row.writes > 0 ? 1 : 0),
        tip: `${formatNumber(row.reads)} reads and ${formatNumber(row.writes)} writes at ${row.source}`,
      }],
    })));
}

pictures.set("sharing_threads", NO_PICTURE);
pictures.set("sharing", (lines) => {
  const keyOf = (row) => `${row.process} ${row.address}`;
  const threads = groupBy(table("sharing_threads"), keyOf);
  const isOwn = (line) => threads.get(keyOf(line))?.some((row) => isInApplication(row.scope));
  return lines.filter(isOwn).slice(0, MOST_SHARED_LINES)
    .map((line) => drawSharedLine(line, threads.get(keyOf(line))));
});
