"""Stores and profiles, read and written by h5py as hdf5-schemas/ specifies them."""
# Labels: quick
import io

import h5py
import numpy
import stores
import traces
from harness import ROOT, TRACES, Case, read_csv, needs_features


def text_at(part, offset):
    return part["text"][:].tobytes()[int(offset) :].split(b"\0")[0].decode()


class Store(Case):
    def test_layout_is_as_specified(self):
        store = self.import_store(TRACES / "edges_zip")
        with h5py.File(store / "part-000000.h5", "r") as part:
            self.assertEqual(
                {name: list(part[name].dtype.names) for name in part if part[name].dtype.names},
                stores.specified_fields(),
            )
            self.assertEqual(
                (part.attrs["kind"], part.attrs["version"], part.attrs["complete"]),
                (b"hpcmem trace", 3, 1),
            )
            for dataset in part.values():
                self.assertEqual((dataset.shuffle, dataset.compression), (True, "gzip"))

    def test_specified_reader_gets_the_trace_back(self):
        thread = traces.random_thread(3, 300000, kinds="LLSP")
        traces.write_thread(self.dir / "run", 4, 4, thread, ".zip", members=4)
        store = self.import_store("run", ranks=2)
        self.assertTrue(stores.references(store) == thread)

    def test_specified_example_of_a_column(self):
        self.assertIn("`00 29 80 03 10 18`", stores.SPECIFICATION)
        column = io.BytesIO(bytes.fromhex("00 29 80 03 10 18"))
        self.assertEqual(
            stores.specified_reader()["read_columns"](column, None, 1, 6),
            [[64, 72, 80, 88, 88, 88]],
        )

    def test_filter_masks_are_as_specified_and_h5dump_follows_them(self):
        path = self.import_store(traces.write_scattered(self.dir / "run")) / "part-000000.h5"
        with h5py.File(path, "r") as part:
            tracks = part["tracks"]
            chunks = [tracks.id.read_direct_chunk((at,)) for at in range(0, len(tracks), 2**16)]
            self.assertEqual([mask for mask, _ in chunks], [3, 3, 0])
            content = tracks[:].tobytes()
        self.assertEqual(content[: 2**17], chunks[0][1] + chunks[1][1])
        self.assertIn('DATASET "chunks"', self.run_tool("h5dump", path).stdout)
        self.run_tool("h5dump", "-d", "tracks", "-b", "-o", "dumped", path)
        self.assertTrue((self.dir / "dumped").read_bytes() == content)

    def test_what_a_later_writer_adds_is_skipped(self):
        store = self.import_store(TRACES / "edges_zip")
        options = [store, "-a", "all", "-I", TRACES / "bin"]
        expected = self.analyze(*options)
        with h5py.File(store / "part-000000.h5", "r+") as part:
            part.attrs["node"] = [1.5, 2.5]
            part["chunks"].attrs["clock"] = "nanoseconds"
            part["bursts"] = numpy.arange(10.0)
            part.create_group("samples")["paths"] = numpy.arange(3)
            for name in ("processes", "mappings"):
                rows = part[name][:]
                rows["flags"] |= numpy.uint64(2**40 + 2**20)
                part[name][:] = rows
            # The last of these would pass for an interruption if it were cut to 32 bits.
            kinds = (0, 99, 2**64 - 1, 2**32 + 3)
            marks = part["marks"][:].tolist()
            marks = [row for mark in marks for row in (mark, *((mark[0], k, 9) for k in kinds))]
            part["marks"].resize((len(marks),))
            part["marks"][:] = numpy.array(marks, part["marks"].dtype)
            segments = part["segments"][:]
            for field in ("first_mark", "marks"):
                segments[field] *= 1 + len(kinds)
            part["segments"][:] = segments
        self.assert_same(expected, self.analyze(*options))
        self.hpcmem("info", "--verify", store)

    def test_events_and_load_map_are_kept(self):
        store = self.import_store(TRACES / "edges_zip")
        with h5py.File(store / "part-000000.h5", "r") as part:
            marks = part["marks"][:]
            # As drmemtrace's basic_counts has them: timestamps, system calls and the signal.
            self.assertEqual(
                [int((marks["kind"] == kind).sum()) for kind in (1, 7, 3, 5, 10)], [96, 37, 1, 1, 1]
            )
            self.assertEqual(list(marks["value"][marks["kind"] == 4]), [10])
            request, result, free = part["heap"][:]
            self.assertEqual(
                (request["kind"], request["size"], result["kind"], free["kind"]), (1, 1000, 2, 3)
            )
            self.assertEqual(result["address"], free["address"])
            self.assertLessEqual({5, 6, 7, 9}, set(part["instructions"]["branch"]))
            self.assertIn(
                "/build/app/bin/edges", [text_at(part, row["path"]) for row in part["mappings"]]
            )

    def test_counts_past_32_bits(self):
        """A block of 64 one-byte instructions in one line, run 2^26 + 2^15 times."""
        chunks, blocks = 2049, 2**15
        order = (2**15).to_bytes(2, "little") + blocks.to_bytes(2, "little")
        summary, column = bytes.fromhex("00 808002"), bytes.fromhex("00 18")
        tracks = [stores.stored_track(track) for track in (order, summary, column)]
        chunk = dict(zip(stores.TRACK_FIELDS, map(len, tracks)))
        chunk.update(blocks=blocks, addresses=blocks, instructions=64 * blocks)
        runs = chunks * blocks
        stores.write_part(
            self.dir / "big.h5",
            {
                "processes": [{"pid": 1}],
                "segments": [
                    {"chunks": chunks, "blocks": runs, "addresses": runs, "instructions": 64 * runs}
                ],
                "dictionaries": [{"blocks": 1, "instructions": 64, "sites": 1}],
                "blocks": [{"address": 0x1000, "mapping": 2**64 - 1, "instructions": 64}],
                "instructions": [{"length": 1, "sites": 1}] + [{"length": 1}] * 63,
                "sites": [{"kind": 1, "size": 64, "base": 0x8000}],
                "chunks": [dict(chunk, position=n * blocks) for n in range(chunks)],
            },
            b"".join(tracks),
        )
        result = self.analyze("big.h5", "-a", "histogram,regions", ranks=2)
        self.assertGreater(64 * runs, 2**32)
        self.assertEqual([int(row["count"]) for row in result.table("lines")], [64 * runs, runs])
        self.assertEqual(int(result.table("regions")[0]["bytes_written"]), 64 * runs)
        self.assertEqual(int(result.scopes()[-1]["instructions"]), 64 * runs)
        self.assertIn(f'v="{64 * runs}"', result.text("experiment.xml"))

    def test_profile_is_as_specified(self):
        result = self.analyze(TRACES / "falseshare_zip", "-a", "all")
        specification = (ROOT / "hdf5-schemas/profile.md").read_text()
        with h5py.File(result.folder / "profile.h5", "r") as profile:
            names = profile.attrs["tables"].decode().split()
            self.assertEqual(sorted(names + ["text"]), sorted(profile))
            for name in names:
                self.assertIn(f"| `{name}` |", specification)
                columns = profile[name].attrs["columns"].decode().split()
                self.assertEqual(
                    [column.split(":")[0] for column in columns], list(profile[name].dtype.names)
                )
            texts = profile["text"][:].tobytes().decode().split("\0")
            self.assertEqual(
                {texts[metric]: value for metric, value in profile["totals"][:]}, result.totals()
            )
            self.assertEqual(profile["sites"]["loads"].sum(), result.totals()["loads"])

    def test_version_1_still_opens(self):
        stored = ROOT / "tests/data/version-1"
        expected = self.analyze(TRACES / "edges_zip", "--no-symbols")
        for path in (stored / "store", stored / "profile.h5"):
            result = self.analyze(path, "--no-symbols")
            self.assertEqual(result.table("lines"), expected.table("lines"))
            self.assertEqual(result.scopes()[0]["loads"], expected.scopes()[0]["loads"])

    def check_version_2(self, name, stores, *options):
        stored = ROOT / "tests/data/version-2"
        expected = read_csv(stored / f"{name}-totals.csv")
        for inputs in (
            [*options, *(stored / store for store in stores)],
            [stored / f"{name}-profile.h5"],
        ):
            result = self.analyze("--no-symbols", *inputs)
            self.assertEqual([row for row in expected if row not in result.table("totals")], [])

    def test_version_2_still_opens(self):
        self.check_version_2("recorded", ["recorded"], "-a", "all")

    @needs_features("gcov", "jvm")
    def test_version_2_with_every_kind_of_unit_still_opens(self):
        self.check_version_2("joint", ["recorded", "imported"])

    def test_info(self):
        store = self.import_store(TRACES / "falseshare_zip", ranks=2)
        printed = self.hpcmem("info", "--verify", store, ranks=3).stdout
        self.assertRegex(printed, r"schema version 3(.|\n)*threads +5\n(.|\n)* 21537 .*drmemtrace")
        self.assertIn("passes its checksum", printed)
