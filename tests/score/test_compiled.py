import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from medpodium.score import compiled

SOURCE = Path(compiled.__file__).parent


@pytest.fixture
def cache_folder(tmp_path, monkeypatch):
    """The function, not memoised, with its two usual places under `tmp_path`."""
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "tmp"))
    return compiled.cache_folder.__wrapped__


def test_every_module_with_compiled_code_is_in_the_fingerprint():
    marked = {p.stem for p in SOURCE.glob("*.py") if re.search("@kernel|@inlined", p.read_text())}
    assert marked
    assert marked <= set(compiled.KERNEL_MODULES)


def test_an_edit_to_any_of_them_moves_the_cache(cache_folder, tmp_path, monkeypatch):
    copy = shutil.copytree(SOURCE, tmp_path / "score")
    folders = {cache_folder()}
    monkeypatch.setattr(compiled, "__file__", str(copy / "compiled.py"))
    assert cache_folder() in folders
    for name in compiled.KERNEL_MODULES:
        with (copy / f"{name}.py").open("a") as file:
            file.write("# edited\n")
        folders.add(cache_folder())
    assert len(folders) == len(compiled.KERNEL_MODULES) + 1


def test_places_that_cannot_be_written_are_passed_over(cache_folder, tmp_path):
    (tmp_path / "home").touch()
    assert cache_folder().is_relative_to(tmp_path / "tmp")
    shutil.rmtree(tmp_path / "tmp")
    (tmp_path / "tmp").touch()
    assert cache_folder() is None


def test_a_second_process_does_not_compile(tmp_path):
    script = tmp_path / "code" / "job.py"
    script.parent.mkdir()
    script.write_text(
        "from medpodium.score.compiled import kernel\n"
        "@kernel\n"
        "def double(x): return 2 * x\n"
        "print(double(21), len(double.stats.cache_hits))\n"
    )
    settings = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": str(SOURCE.parents[1])}
    command, environment = [sys.executable, script], os.environ | settings
    outputs = [subprocess.check_output(command, env=environment, text=True) for _ in range(2)]
    assert outputs == ["42 0\n", "42 1\n"]
    assert list(script.parent.iterdir()) == [script]
