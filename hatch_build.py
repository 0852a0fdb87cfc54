"""Compiles the kernel into the wheel. If that fails, the wheel is pure Python, and uses NumPy."""

import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from setuptools import Distribution, Extension

FOLDER = "spamlogit/kernel"
# Without the standard, MSVC does not know `restrict`.
OF_MSVC, OF_GCC = ["/std:c11"], ["-O3", "-funroll-loops"]


class KernelHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        self._work = tempfile.TemporaryDirectory()
        kernel = Extension(
            "_compiled",
            [f"{FOLDER}/compiled.c"],
            extra_compile_args=OF_MSVC if sys.platform == "win32" else OF_GCC,
            py_limited_api=True,
            optional=True,
        )
        build = Distribution({"ext_modules": [kernel]}).get_command_obj("build_ext")
        build.build_lib = build.build_temp = self._work.name
        build.ensure_finalized()
        build.run()
        if not (built := Path(build.get_ext_fullpath("_compiled"))).exists():
            return
        # Python 3.15 adds the platform to the name, where older versions do not look for it.
        name = "_compiled.pyd" if sys.platform == "win32" else "_compiled.abi3.so"
        if version == "editable":
            # A running process may have the old file mapped, so that must not be written over.
            (target := Path(self.root, FOLDER, name)).unlink(missing_ok=True)
            shutil.copy(built, target)
            return
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"cp311-abi3-{platform}")
        build_data["force_include"][str(built)] = f"{FOLDER}/{name}"

    def finalize(self, version: str, build_data: dict, artifact_path: str) -> None:
        self._work.cleanup()
