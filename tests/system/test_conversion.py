"""`hpcmem import` of a store of version 1 or 2."""
# Labels: quick
import re
import shutil

import h5py
from faults import flip_byte
from harness import HPCMEM, ROOT, TRACES, Case, needs_features

DATA = ROOT / "tests/data"


def files_of(store):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in store.iterdir()}


class Conversion(Case):
    def copy(self, name):
        return shutil.copytree(DATA / name, self.dir / "old/store")

    def describe(self, store):
        """The version, and all that `info` says after its line on the files."""
        heading, rest = self.hpcmem("info", "--verify", store).stdout.split("\n", 1)
        return int(re.search(r"schema version (\d+)", heading)[1]), rest

    def check(self, old, *options):
        """Each store is analyzed at the same path, since a result names its input."""
        options = [old, "--no-symbols", "--top", "all", *options]
        before = files_of(old)
        expected = self.analyze(*options)
        version, description = self.describe(old)
        self.assertLess(version, 3)
        converted = [self.import_store(old, ranks=ranks) for ranks in (1, 3)]
        self.assertTrue(files_of(old) == before)
        for new in converted:
            shutil.rmtree(old)
            new.rename(old)
            self.assertEqual(sorted(files_of(old)), sorted(before))
            self.assertEqual(self.describe(old), (3, description))
            self.assert_same(expected, self.analyze(*options))

    def test_version_1(self):
        self.check(self.copy("version-1/store"), "-a", "all")

    def test_version_2(self):
        self.check(self.copy("version-2/recorded"), "-a", "all")

    @needs_features("gcov", "jvm")
    def test_version_2_with_every_kind_of_unit(self):
        self.check(self.copy("version-2/imported"))

    def store_of_four_parts(self):
        """Each has the same trace, as that of another process."""
        store = self.copy("version-2/recorded")
        for number in (3, 2, 1, 0):
            path = store / f"part-{number:06}.h5"
            path.write_bytes((store / "part-000000.h5").read_bytes())
            with h5py.File(path, "r+") as part:
                part.attrs.update(part=number, parts=4)
                processes = part["processes"][:]
                processes["pid"] += number
                part["processes"][:] = processes
        return store

    def test_ranks_share_out_the_parts(self):
        self.check(self.store_of_four_parts(), "-a", "all")

    def test_the_old_store_is_never_replaced(self):
        old = self.copy("version-2/recorded")
        (self.dir / "link").symlink_to(old)
        before = files_of(old)
        for output, given in ((old, old), ("link", old), (old, "link"), (old, *old.iterdir())):
            process = self.launch([HPCMEM, "import", "--force", "-o", output, given])
            self.assert_one_error(process, "choose another -o")
        self.assertTrue(files_of(old) == before)
        self.assertEqual(list(old.parent.iterdir()), [old])

    def test_only_one_old_store_by_itself(self):
        old, other = DATA / "version-1/store", DATA / "version-2/recorded"
        self.assert_refused(["import", old, other], "one store at a time")
        self.assert_refused(["import", old, TRACES / "edges_zip"], "imported already")
        self.assert_refused(["import", self.import_store(old)], "imported already")

    def test_damage_leaves_no_store(self):
        old = self.store_of_four_parts()
        path = old / "part-000001.h5"
        original = path.read_bytes()
        for name, ranks in (("address_deltas", 3), ("block_ids", 1)):
            with h5py.File(path, "r+") as part:
                part[name][5] += 2
            self.assert_refused(["import", old], path, name, "checksum", ranks=ranks)
            path.write_bytes(original)
        for name in ("sites", "heap"):
            with h5py.File(path, "r") as part:
                _, stored = part[name].id.read_direct_chunk((0,))
            flip_byte(path, original.index(stored) + len(stored) - 1)
            self.assert_refused(["import", old], path, name, "checksum")
            path.write_bytes(original)
        path.unlink()
        self.assert_refused(["import", old], path.name, "missing")

    def test_a_chunk_that_contradicts_its_part(self):
        path = self.copy("version-2/recorded") / "part-000000.h5"
        original = path.read_bytes()
        for field, value in (("dictionary", 2**64 - 1), ("dictionary", 7), ("blocks", 2**15 + 1)):
            with self.subTest(field, value=value):
                path.write_bytes(original)
                with h5py.File(path, "r+") as part:
                    rows = part["chunks"][:]
                    rows[field] = value
                    part["chunks"][:] = rows
                self.assert_refused(["import", path], path)
                self.assert_one_error(self.launch([HPCMEM, "info", "--verify", path]), path)
