"""Bad input gets one clear error, and leaves no result."""
import resource
import shutil
import zipfile

import h5py
import stores
import traces
from faults import cut, flip_byte
from harness import HPCMEM, MPIRUN, TRACES, Case


def limit_files_to(size):
    """Writes past the limit fail as they do on a full disk."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


class Traces(Case):
    def copy_trace(self, name):
        [source] = (TRACES / name / "trace").glob("drmemtrace.*")
        return shutil.copyfile(source, self.dir / source.name)

    def test_truncated(self):
        for name in ("stencil_zip", "spmv_gz", "chase_lz4"):
            with self.subTest(name):
                path = self.copy_trace(name)
                cut(path, path.stat().st_size // 2)
                self.assert_refused([path], path, "cut short", "byte")
        path = traces.write_thread(self.dir, 1, 1, traces.random_thread(1, 100))
        for lost in (5, 7):
            cut(path, -lost)
            self.assert_refused([path], path, "cut short at byte")

    def test_corrupt(self):
        for name in ("stencil_zip", "spmv_gz"):
            with self.subTest(name):
                path = self.copy_trace(name)
                flip_byte(path, path.stat().st_size * 3 // 4)
                self.assert_refused([path], path, "corrupt", ranks=3)
                self.assert_refused(["import", path], path, "corrupt")
        records = traces.header(1, 1) + [(50, 0, 0)] + traces.footer(1)
        self.assert_refused([traces.write_records(self.dir, "x", records)], "byte 84", "type 50")

    def test_missing_zip_member(self):
        whole = zipfile.ZipFile(self.copy_trace("stencil_zip"))
        with whole, zipfile.ZipFile(self.dir / "gap.zip", "w") as archive:
            for name in whole.namelist()[::2]:
                archive.writestr(name, whole.read(name))
        self.assert_refused(["gap.zip"], "gap.zip", "chunk 1 should be here")

    def test_newer_trace_version(self):
        path = traces.write_thread(self.dir, 1, 1, [("I", 1, 1)], version=8)
        self.assert_refused([path], path, "version 8", "upgrade")

    def test_nothing_recognised(self):
        (self.dir / "empty").mkdir()
        self.assert_refused(["empty"], "empty: the folder holds no")
        (self.dir / "empty/notes.txt").write_text("I am no trace\n")
        self.assert_refused(["empty"], "empty: the folder holds no trace")
        self.assert_refused(["empty/notes.txt"], "notes.txt", "not that of any trace")
        self.assert_refused(["absent"], "absent: cannot open", ranks=2)
        self.assert_refused([traces.write_thread(self.dir, 1, 1, [])], "no memory reference")

    def test_damaged_file_in_a_folder_is_not_skipped(self):
        traces.write_thread(self.dir / "run", 1, 1, [("I", 1, 1)])
        cut(traces.write_thread(self.dir / "run", 1, 2, [("I", 1, 1)]), 0)
        self.assert_refused(["run"], "app.2.0001.trace", "empty")

    def test_unconverted_recording(self):
        (self.dir / "run/raw").mkdir(parents=True)
        (self.dir / "run/raw/drmemtrace.app.1.0001.raw.lz4").write_bytes(b"raw")
        self.assert_refused(["run"], "has raw/ but no trace/", "drrun")

    def test_input_that_only_rank_0_can_read(self):
        """The ranks start in different folders, as on nodes that mount different disks."""
        for tid in (1, 2):
            traces.write_thread(self.dir / "here/run", 1, tid, [("I", 1, 1)])
        (self.dir / "there").mkdir()
        output = self.fresh_path()
        job = [HPCMEM, "-o", output, "run"]
        here = ["-n", 1, "--wdir", self.dir / "here", *job]
        there = ["-n", 1, "--wdir", self.dir / "there", *job]
        process = self.launch([*MPIRUN, *here, ":", *there])
        self.assert_one_error(process, "app.2.0001.trace: cannot open", "every rank")
        self.assertEqual(list(output.parent.iterdir()), [])


class Stores(Case):
    def setUp(self):
        super().setUp()
        self.store = self.import_store(TRACES / "stencil_zip", ranks=3)
        self.part = self.store / "part-000001.h5"

    def test_missing_part(self):
        self.assert_refused([self.part], "part-000000.h5", "missing")
        self.part.unlink()
        self.assert_refused([self.store], self.store, "part-000001.h5", "missing", ranks=2)

    def test_part_given_twice(self):
        shutil.copytree(self.store, self.dir / "copy")
        self.assert_refused([self.store, "copy"], "the same store part")

    def test_half_written_part(self):
        with h5py.File(self.part, "r+") as part:
            del part.attrs["complete"]
        self.assert_refused([self.store], self.part, "half-written", ranks=3)
        for size in (self.part.stat().st_size // 2, 0):
            cut(self.part, size)
            self.assert_refused([self.store], self.part, "cut short")

    def test_newer_schema(self):
        with h5py.File(self.part, "r+") as part:
            part.attrs["version"] = 4
        self.assert_refused([self.store], self.part, "schema version 4", "upgrade", ranks=2)

    def test_flipped_bytes_never_change_a_number(self):
        expected = self.analyze(self.store, "--no-symbols").text("experiment.csv")
        original = self.part.read_bytes()
        refusals = 0
        for offset in range(7, len(original), len(original) // 150):
            self.part.write_bytes(original)
            flip_byte(self.part, offset)
            folder = self.fresh_path()
            process = self.launch([HPCMEM, "-q", "--no-symbols", "-o", folder, self.store])
            if process.returncode == 0:
                self.assertEqual((folder / "experiment.csv").read_text(), expected)
            else:
                self.assert_one_error(process, self.part)
                refusals += 1
        self.assertGreater(refusals, 50)

    def test_wrong_values_in_a_valid_hdf5_chunk(self):
        with h5py.File(self.part, "r+") as part:
            part["tracks"][int(part["chunks"][0]["order_bytes"]) + 9] ^= 2
        self.assert_refused([self.store], self.part, "chunk 0", "checksum", ranks=3)
        self.assert_one_error(self.launch([HPCMEM, "info", "--verify", self.store]), "checksum")

    def test_full_disk(self):
        for size in (0, 3000, 20000):
            for arguments in ([self.store], ["import", TRACES / "stencil_zip"]):
                with self.subTest(size=size, command=arguments[0]):
                    self.assert_refused(
                        arguments,
                        "cannot write",
                        "free some space",
                        preexec_fn=limit_files_to(size),
                    )


class Tracks(Case):
    """HDF5 has no checksum for these bytes, since they skip its filters."""

    def setUp(self):
        super().setUp()
        self.part = self.import_store(traces.write_scattered(self.dir / "run")) / "part-000000.h5"
        with h5py.File(self.part, "r") as part:
            self.chunk = part["chunks"][0]
            self.tracks = part["tracks"][:].tobytes()

    def test_a_flipped_byte_in_any_part_of_any_track(self):
        original = self.part.read_bytes()
        start = original.index(self.tracks[: 2**16])
        for field in stores.TRACK_FIELDS:
            size = int(self.chunk[field])
            self.assertGreater(size, 8)
            # In the checksum, the length, and both ends of the content.
            for offset in (0, 4, 7, 8, min(size - 1, 2**15)):
                with self.subTest(field, offset=offset):
                    self.part.write_bytes(original)
                    flip_byte(self.part, start + offset)
                    self.assert_refused([self.part], self.part, "chunk 0", "checksum")
            verified = self.launch([HPCMEM, "info", "--verify", self.part])
            self.assert_one_error(verified, self.part, "chunk 0", "checksum")
            start += size

    def test_a_row_that_does_not_fit_its_tracks(self):
        for field, value, phrase in (
            ("first_byte", 1, "checksum"),
            ("first_byte", 2**64 - 8, "checksum"),
            ("order_bytes", 5, "checksum"),
            ("packed_bytes", 2**40, "checksum"),
            ("packed_bytes", 0, "contradicts"),
            ("addresses", 1, "contradicts"),
            ("position", 2**64 - 1, "contradicts"),
        ):
            with self.subTest(field, value=value):
                with h5py.File(self.part, "r+") as part:
                    row = self.chunk.copy()
                    row[field] = value
                    part["chunks"][0] = row
                self.assert_refused([self.part], self.part, phrase)


class Outputs(Case):
    def test_bad_usage(self):
        trace = TRACES / "edges_zip"
        self.assert_refused([], "no input", status=2)
        self.assert_refused([trace, "--bogus"], "--bogus", status=2, ranks=3)
        self.assert_refused([trace, "--line-size", "48"], "power of two", status=2)
        self.assert_refused([trace, "-a", "nothing"], "histogram", status=2)
        self.assert_refused(["import", trace, "--top", "3"], "does not apply", status=2)
        self.assertIn("--line-size", self.hpcmem("--help").stdout)
