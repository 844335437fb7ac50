"""The Spack recipe. doc/install.md says how to use it."""
import os
from typing import List

from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack.package import depends_on, version


class Hpcmem(CMakePackage):
    """An MPI batch analyzer that finds where a program spends its memory traffic."""

    url = f"file://{os.getcwd()}/hpcmem-0.2.0.tar.gz"
    manual_download = True

    version("0.2.0")

    depends_on("c", type="build")
    depends_on("cmake@3.18:", type="build")
    depends_on("mpi@3:")
    depends_on("hdf5@1.10.7:1.10,1.12.1:")
    depends_on("capstone@4:5")
    depends_on("elfutils")
    depends_on("isa-l")
    depends_on("libdeflate")
    depends_on("libiberty+pic")
    depends_on("libxml2")
    depends_on("libunistring")
    depends_on("libzip")
    depends_on("lz4")
    depends_on("zstd")
    depends_on("zydis@4")
    depends_on("hwloc@2.1:")

    def cmake_args(self) -> List[str]:
        return [self.define("HPCMEM_TESTS", False)]
