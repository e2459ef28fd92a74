"""Images whose channels lie in several files."""

import numpy as np
import pytest

from medpodium.io.masks import read_mask
from medpodium.io.volumes import write_volume
from support.outside import SPOT, TILTED, Bench, python_class, save_onnx

SECOND = np.indices(TILTED.shape)[0] % 2
COLUMNS = {"other_channels": "telling_0001.nii.gz"}


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path, SPOT, "volume").add("telling", np.zeros(TILTED.shape, np.uint8), TILTED)
    write_volume(tmp_path / "data" / COLUMNS["other_channels"], SECOND.astype(np.uint8), TILTED)
    return bench


def test_a_command_gets_them_all_under_blind_numbered_names(bench):
    listed = bench.root / "listed"
    line = f"ls {{input_folder}} > {listed}; cp {{input_folder}}/*_0001.nii.gz {{output}}"
    bench.run({"command": line}, COLUMNS)
    first, second = listed.read_text().split()
    assert (first[:5], second) == ("case-", first.replace("_0000.", "_0001."))
    assert (read_mask(bench.answers / "telling.nii.gz").voxels == SECOND).all()


@pytest.mark.slow
def test_a_class_gets_them_along_the_first_axis(bench):
    bench.run(python_class(bench.root / "model", "return image[1] > 0"), COLUMNS)
    assert (read_mask(bench.answers / "telling.nii.gz").voxels == SECOND).all()


@pytest.mark.slow
def test_an_onnx_model_is_never_given_only_some(bench):
    model = save_onnx(bench.root / "m.onnx", [1, 1, *TILTED.shape], [("Sigmoid", [], {})])
    bench.run(model | {"input": "raw", "mean": 0, "std": 1}, COLUMNS, files=2)
    assert "must take the images' 2 channels" in bench.failures()["telling"]
