"""Compiling the hot loops once, into a cache that is never stale and lies outside the package."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np

# Every module with a kernel, and every one whose functions or constants a kernel takes in.
KERNEL_MODULES = ("compiled", "lattice", "surfaces", "near", "far", "distances", "topology")

# Kernels index with this where speed matters, since Numba checks a signed index for being negative.
u64: Callable[[Any], Any] = np.uint64


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function at its first call. Always call it with the same types.

    Two processes that add different types to one cache at once can mix up their entries.
    """
    folder = cache_folder()
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder or "")
    try:
        return numba.njit(cache=folder is not None, nogil=True, error_model="numpy")(function)
    finally:
        numba.config.CACHE_DIR = usual


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that becomes part of each kernel that calls it."""
    return numba.njit(inline="always")(function)


@cache
def cache_folder() -> Path | None:
    """A writable folder for this code, compiler and processor, if there is one.

    Numba itself notices an edit only to a kernel's own file, and keeps one compiler's work at a
    time, so the folder's name has to tell the rest.
    """
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    chosen = os.environ.get("NUMBA_CACHE_DIR") or home
    for root in (
        Path(chosen, "medpodium"),
        Path(tempfile.gettempdir(), f"medpodium-{os.getuid()}"),
    ):
        folder = root / "kernels" / _fingerprint()
        try:
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            if root.stat().st_uid == os.getuid():  # a cache is code: trust nobody else's
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
                return folder
        except OSError:
            continue
    return None


def _fingerprint() -> str:
    processor = numba.config.CPU_NAME, llvm.get_host_cpu_name(), llvm.get_host_cpu_features()
    setting = sys.version, numba.__version__, llvm.llvm_version_info, processor
    digest = hashlib.sha256(repr(setting).encode())
    for name in KERNEL_MODULES:
        digest.update(Path(__file__).with_name(f"{name}.py").read_bytes())
    return digest.hexdigest()[:16]
