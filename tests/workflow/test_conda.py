"""The shell script that answers for conda, against conda itself."""

import json
import os
import shutil
import subprocess

import pytest

from medpodium.workflow import conda

pytestmark = pytest.mark.workflow

REAL = conda.PREFIX / "bin/conda"


def offered(monkeypatch, *folders):
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    conda.offer_conda()
    return shutil.which("conda")


def test_it_answers_as_conda_does(monkeypatch):
    def both(*words):
        return [subprocess.check_output([each, *words], text=True) for each in (quick, REAL)]

    quick = offered(monkeypatch, REAL.parent, "/usr/bin")
    assert quick != str(REAL)
    assert len({text.strip() for text in both("--version")}) == 1
    few, whole = map(json.loads, both("info", "--json"))
    assert few == {key: whole[key] for key in ("conda_prefix", "platform")}
    assert len(set(both("config", "--show", "channel_priority"))) == 1


def test_a_users_own_conda_comes_first(monkeypatch, tmp_path):
    (tmp_path / "conda").touch(mode=0o755)
    assert offered(monkeypatch, tmp_path) == str(tmp_path / "conda")
