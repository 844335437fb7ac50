pictures.set("miss_ratio_curve", (curve) => {
  addPlot("Miss-ratio curve", "of a fully associative LRU cache; each drop is a working set", {
    x: { title: "cache size", base: 2, format: formatBytes },
    y: { title: "misses (%)", most: 100 },
    series: [{ name: "misses", points: curve.map((row) => [row.cache_size, 100 * row.miss_ratio]) }],
    marks: ["D1", "LL"].map((name) => ({ name, at: parseInt(settings.get(name), 10) })),
  });
});
