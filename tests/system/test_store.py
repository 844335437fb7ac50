"""Stores and profiles, read and written by h5py as hdf5-schemas/ specifies them."""
# Labels: quick
import re
import zlib

import h5py
import numpy
import traces
from harness import ROOT, TRACES, Case, read_csv, needs_features

SPECIFICATION = (ROOT / "hdf5-schemas/trace-store.md").read_text()


def specified_fields():
    """Each dataset's fields, from the tables under the specification's headings."""
    sections = re.findall(r"^### `(\w+)`\n(.*?)(?=^#|\Z)", SPECIFICATION, re.MULTILINE | re.DOTALL)
    return {
        name: [
            field
            for cell in re.findall(r"^\| (`.*?) \|", body, re.MULTILINE)
            for field in re.findall(r"`(\w+)`", cell)
        ]
        for name, body in sections
    }


def specified_reader():
    """The example program of the specification."""
    names = {}
    exec(re.search(r"```python\n(.*?)```", SPECIFICATION, re.DOTALL)[1], names)
    return names["references"]


def text_at(part, offset):
    return part["text"][:].tobytes()[int(offset) :].split(b"\0")[0].decode()


def write_part(path, tables, chunks):
    """A part whose chunks all repeat block 0, with address differences of 0."""
    with h5py.File(path, "w") as part:
        part.attrs.update(
            kind=numpy.bytes_("hpcmem trace"),
            set=numpy.bytes_("test"),
            version=1,
            part=0,
            parts=1,
            complete=1,
        )
        filters = {"shuffle": True, "compression": "gzip", "maxshape": (None,)}
        part.create_dataset("text", data=numpy.zeros(1, "u1"), chunks=(2048,), **filters)
        for name, fields in specified_fields().items():
            rows = [tuple(row.get(field, 0) for field in fields) for row in tables.get(name, [])]
            data = numpy.array(rows, [(field, "<u8") for field in fields])
            part.create_dataset(name, data=data, chunks=(2048,), **filters)
        for name, kind, size in (("block_ids", "<u4", 2**15), ("address_deltas", "<u8", 2**16)):
            column = part.create_dataset(name, (chunks * size,), kind, chunks=(size,), **filters)
            zeros = zlib.compress(bytes(size * column.dtype.itemsize))
            for chunk in range(chunks):
                column.id.write_direct_chunk((chunk * size,), zeros)


class Store(Case):
    def test_layout_is_as_specified(self):
        store = self.import_store(TRACES / "edges_zip")
        with h5py.File(store / "part-000000.h5", "r") as part:
            self.assertEqual(
                {name: list(part[name].dtype.names) for name in part if part[name].dtype.names},
                specified_fields(),
            )
            self.assertEqual(
                (part.attrs["kind"], part.attrs["version"], part.attrs["complete"]),
                (b"hpcmem trace", 2, 1),
            )
            for dataset in part.values():
                self.assertEqual((dataset.shuffle, dataset.compression), (True, "gzip"))

    def test_specified_reader_gets_the_trace_back(self):
        thread = traces.random_thread(3, 300000, kinds="LLSP")
        traces.write_thread(self.dir / "run", 4, 4, thread, ".zip", members=4)
        read = []
        for path in sorted(self.import_store("run", ranks=2).iterdir()):
            with h5py.File(path, "r") as part:
                for segment in part["segments"]:
                    read += specified_reader()(part, segment)
        names = {"fetch": "I", "load": "L", "store": "S", "prefetch": "P"}
        self.assertTrue([(names[kind], address, size) for kind, address, size in read] == thread)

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
        chunk = {
            "blocks": blocks,
            "addresses": blocks,
            "instructions": 64 * blocks,
            "blocks_crc32": zlib.crc32(bytes(4 * blocks)),
            "addresses_crc32": zlib.crc32(bytes(8 * blocks)),
        }
        runs = chunks * blocks
        write_part(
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
            chunks,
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
        self.assertRegex(printed, r"schema version 2(.|\n)*threads +5\n(.|\n)* 21537 .*drmemtrace")
        self.assertIn("passes its checksum", printed)
