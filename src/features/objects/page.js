pictures.set("objects", (objects) => {
  const hasMisses = objects.some((row) => row.d1_misses > 0);
  addBars("Data objects", hasMisses ? "D1 misses" : "accesses", objects.map((row) =>
    [row.name, hasMisses ? row.d1_misses : (row.loads ?? 0) + (row.stores ?? 0) + (row.data_samples ?? 0)]));
});
