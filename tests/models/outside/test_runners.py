"""Python classes and ONNX files, in their worker."""

import json
import shutil
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from medpodium.io.digests import digest_file
from medpodium.io.grids import Grid, align
from medpodium.io.masks import read_mask
from medpodium.io.tables import load_table
from medpodium.models.answers import load_chances
from medpodium.preprocess.stage import prepare_cases
from support.outside import (
    LENGTHS,
    SPOT,
    THREE,
    TILTED,
    TISSUES,
    TWO,
    Bench,
    is_running,
    linear,
    python_class,
    save_onnx,
)

PLAIN = {"mean": 0, "std": 1}


def prepare(bench, size):
    rows = [(name, path.name, digest_file(path)) for name, path in bench.images.items()]
    cases = pd.DataFrame(rows, columns=["case", "image", "image_digest"])
    index = bench.root / "inputs" / "index.csv"
    prepare_cases(cases, bench.root / "data", index, bench.modality, size, "", 1)
    return index


def test_a_zipped_class_gets_bgr_and_its_weights(tmp_path):
    bench = Bench(tmp_path, TWO, "fundus")
    bench.add("blue", np.full((5, 7, 3), (0, 0, 200), np.uint8))
    bench.add("red", np.full((5, 7, 3), (200, 0, 0), np.uint8))
    predict = """
        assert image.dtype == np.uint8 and image.shape == (5, 7, 3)
        assert image.flags.writeable and image.flags.c_contiguous
        return int(image[..., 0].mean() > self.limit)
    """
    load = "self.limit = int(open(os.path.join(dir_path, 'weights')).read())"
    python_class(tmp_path / "team" / "entry" / "entry", predict, load)
    (tmp_path / "team" / "entry" / "entry" / "weights").write_text("100")
    bench.run({"python": shutil.make_archive(tmp_path / "team", "zip", tmp_path / "team")})
    assert bench.table().to_dict() == {"label": {"blue": "1", "red": "0"}}
    assert list(load_table(bench.answers / "times.csv")["case"]) == ["blue", "red"]


@pytest.mark.slow
def test_each_mishap_costs_its_own_case(tmp_path, capfd):
    predict = f"""
        shade = image[0, 0, 0]
        print("noise"); os.write(1, bytes(range(256)))
        if shade == 1: 1 / 0
        if shade == 2: os.kill(os.getpid(), 11)
        if shade == 3: sys.exit(0)
        if shade == 4:
            import subprocess
            child = subprocess.Popen(["sleep", "60"], start_new_session=True)
            open({str(tmp_path / "pids")!r}, "w").write(f"{{os.getpid()}} {{child.pid}}")
            time.sleep(60)
        odd = {{5: 2.5, 6: float("nan"), 7: "perhaps", 8: np.ones((2, 2)), 9: None, 10: object()}}
        return odd.get(shade, shade / 100)
    """
    bench = Bench(tmp_path, TWO).add_shades([*range(1, 11), 20, 30, 40])
    bench.run(python_class(tmp_path / "model", predict) | {"seconds_per_case": 1})
    assert bench.table()["probability"].to_dict() == {f"ill_{n}0": f"0.{n}" for n in (2, 3, 4)}
    expected = [
        "missing: the method raised ZeroDivisionError in line 11 of model.py: division by zero",
        "missing: the method was ended by signal 11 (Segmentation fault)",
        "missing: the method raised SystemExit",
        "missing: the method gave no answer within 1 s",
        "unreadable: the method gave 2.5, like a logit,",
        "unreadable: the method gave nan",
        "unreadable: the method gave 'perhaps', which is no class",
        "unreadable: the method gave an array of shape (2, 2)",
        "missing: the method returned None",
        "missing: the method raised TypeError",
    ]
    failures = bench.failures()
    assert [failures[f"ill_{n}"][: len(start)] for n, start in enumerate(expected, 1)] == expected
    assert not any(map(is_running, (tmp_path / "pids").read_text().split()))
    assert capfd.readouterr().out.count("noise") == 13


@pytest.mark.slow
@pytest.mark.parametrize(
    ("load", "cause"),
    [
        ("open(dir_path + '/best.pt')", "No such file or directory: 'best.pt'"),
        ("time.sleep(60)", "did not load within 1 s, the limit 'seconds_to_load'"),
        ("print('no GPU'); os._exit(3)", "did not load: it exited with code 3: no GPU"),
    ],
)
def test_a_model_that_does_not_load_fails_every_case(tmp_path, load, cause):
    method = python_class(tmp_path / "model", "return 1", load)
    limit = {"seconds_to_load": 1} if "sleep" in load else {}
    bench = Bench(tmp_path, TWO).add_shades(range(20)).run(method | limit)
    assert bench.table().empty
    assert [why.endswith(cause) for why in bench.failures().values()] == [True] * 20


@pytest.mark.parametrize("name", ["team.zip", "team.onnx"])
def test_a_damaged_file_fails_every_case(tmp_path, name):
    (tmp_path / name).write_text("<html>")
    method = {"python" if "zip" in name else "onnx": str(tmp_path / name)}
    failures = Bench(tmp_path, SPOT).add_shades([1, 2]).run(method).failures()
    assert [f"cannot be run: {name} is damaged" in why for why in failures.values()] == [True] * 2


def test_a_class_sees_no_path_of_ours_and_writes_in_a_copy(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    for name in ("PWD", "OLDPWD", "KAGGLE_KEY"):
        monkeypatch.setenv(name, str(tmp_path))
    load = """
        import helper
        open(dir_path + "/cache", "w").close()
        print("Seen:", json.dumps([dir_path, os.getcwd(), sys.argv, sys.path, dict(os.environ)]))
    """
    method = python_class(tmp_path / "model", "return np.random.rand()", load, "import json")
    (tmp_path / "model" / "helper.py").touch()
    bench = Bench(tmp_path, TWO).add_shades([1, 2]).run(method)
    seen = capfd.readouterr().out.partition("Seen:")[2].splitlines()[0]
    assert str(tmp_path) not in seen
    assert not Path(json.loads(seen)[0]).exists()
    assert sorted(path.name for path in (tmp_path / "model").iterdir()) == ["helper.py", "model.py"]

    first = bench.table()
    shutil.rmtree(tmp_path / "results")
    assert bench.add_shades([3]).run(method, seed=1).table().iloc[:2].equals(first)


def test_masks_come_as_labels_or_probabilities(tmp_path):
    predict = """
        left = np.arange(6) < np.full((4, 1), 2)
        soft = np.where(left, 0.8, 0.1)
        both = np.stack([1 - soft, soft])[None]
        forms = [left, left * 255, soft, both, left.T, soft * 9, left * 3]
        return forms[image[0, 0, 0]]
    """
    bench = Bench(tmp_path, SPOT).add_shades(range(7))
    failures = bench.run(python_class(tmp_path / "model", predict)).failures()
    for shade in range(4):
        mask = read_mask(bench.answers / f"ill_{shade}.png").voxels
        assert mask.tolist() == [[1, 1, 0, 0, 0, 0]] * 4
    assert load_chances(bench.answers, "ill_0") is None
    assert load_chances(bench.answers, "ill_2").peak == pytest.approx(0.8)
    statuses = {case: why.partition(":")[0] for case, why in failures.items()}
    assert statuses == {"ill_4": "wrong_grid", "ill_5": "unreadable", "ill_6": "unreadable"}
    assert len(list(bench.answers.glob("*.png"))) == 4


@pytest.mark.parametrize("given", ["raw", "preprocessed"])
def test_a_volume_comes_back_on_its_own_grid(tmp_path, given):
    grid = Grid(TILTED.shape, (1.0, 1.0, 1.0), TILTED.origin, TILTED.direction)
    voxels = np.zeros(grid.shape, np.int16)
    voxels[1:5, 1:7, 1:9], voxels[1:3, 1:3, 5:9] = 100, 300
    bench = Bench(tmp_path, TISSUES, "volume").add("head", voxels, grid)
    predict = """
        assert image.dtype == np.float32
        share = image / image.max()
        return np.select([share > 0.67, share > 0.17], [5, 2])
    """
    method = python_class(tmp_path / "model", predict) | {"input": given}
    bench.run(method, index=prepare(bench, [8, 8, 8]))
    mask = align(read_mask(bench.answers / "head.nii.gz"), grid)
    assert np.array_equal(mask, np.select([voxels == 300, voxels == 100], [5, 2]))


def test_a_class_may_ask_for_the_spacing_and_the_age(tmp_path):
    bench = Bench(tmp_path, LENGTHS, "volume").add("sub-1", np.ones(TILTED.shape, np.uint8), TILTED)
    predict = "return {'LCC': len(image) * spacing_mm[0], 'HV': age}"
    method = python_class(tmp_path / "model", predict, arguments="image, spacing_mm, age")
    bench.run(method, {"Gestational age": "27.5"}, is_feta=True)
    assert bench.table().loc["sub-1"].tolist() == ["18.0", "27.5"]


@pytest.mark.parametrize(("channels", "last"), [("rgb", False), ("bgr", True)])
def test_onnx_gets_its_size_order_and_scale(tmp_path, channels, last):
    turn = [("Transpose", [], {"perm": [0, 3, 1, 2]})] * last
    shape = ["n", 4, 5, 3] if last else [1, 3, 4, 5]
    method = save_onnx(tmp_path / "net.onnx", shape, turn + linear(np.eye(3)))
    mean, std = [0.1, 0.2, 0.3], [0.5, 0.25, 1]
    bench = Bench(tmp_path, THREE).add("x", np.full((9, 7, 3), (51, 102, 255), np.uint8))
    bench.run(method | {"channels": channels, "mean": mean, "std": std, "output": "logits"})
    logits = [0.2, 0.8, 0.7] if channels == "rgb" else [1.8, 0.8, -0.1]
    assert bench.table().loc["x"].astype(float).tolist() == pytest.approx(softmax(logits), abs=1e-6)


@pytest.mark.parametrize(
    ("ending", "gives", "expected"),
    [
        ([("Sigmoid", [], {}), ("Identity", [], {})], "float32", expit(0.2)),
        ([("Greater", [np.float32([0.1])], {})], "bool", "ill"),
    ],
)
def test_onnx_tells_what_it_gives(tmp_path, ending, gives, expected):
    method = save_onnx(tmp_path / "net.onnx", [1, 1, 2, 2], linear([[1]]) + ending, gives=gives)
    (cell,) = Bench(tmp_path, TWO, "xray").add_shades([51]).run(method | PLAIN).table().iloc[0]
    assert cell == expected if gives == "bool" else float(cell) == pytest.approx(expected)


def test_onnx_masks_are_brought_back_to_the_images_size(tmp_path):
    pixels = np.zeros((8, 12), np.uint8)
    pixels[:4, 4:] = 255
    method = save_onnx(tmp_path / "net.onnx", [1, 1, "h", "w"], [("Identity", [], {})])
    bench = Bench(tmp_path, SPOT, "xray").add("x", pixels)
    bench.run(method | {"size": [4, 6], "mean": 0.5, "std": 0.05, "output": "logits"})
    assert np.array_equal(read_mask(bench.answers / "x.png").voxels, pixels > 0)
    assert load_chances(bench.answers, "x").levels.shape == (1, 4, 6)


def test_onnx_measures_a_preprocessed_volume(tmp_path):
    voxels = np.zeros((8, 8, 8), np.float32)
    voxels[2:6, 2:6, 2:6] = 70  # cropped to this cube, whose median becomes 0.5
    grid = Grid(voxels.shape, (1.0, 1.0, 1.0))
    bench = Bench(tmp_path, LENGTHS, "volume").add("x", voxels, grid)
    method = save_onnx(tmp_path / "net.onnx", [1, 1, 2, 2, 2], linear([[10, 30]]))
    bench.run(method | PLAIN | {"input": "preprocessed"}, index=prepare(bench, [4, 4, 4]))
    assert bench.table().loc["x"].astype(float).tolist() == pytest.approx([5, 15])


def test_a_raw_clip_is_its_frames_in_bgr(tmp_path):
    bench = Bench(tmp_path, TWO, "ultrasound", {"clip": tmp_path / "data" / "clip.avi"})
    (tmp_path / "data").mkdir()
    with av.open(bench.images["clip"], "w") as video:
        stream = video.add_stream("png", 10, width=6, height=4, pix_fmt="rgb24")
        for blue in (10, 20, 30):
            frame = av.VideoFrame.from_ndarray(np.full((4, 6, 3), (0, 0, blue), np.uint8), "rgb24")
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    predict = "return image.shape == (3, 4, 6, 3) and image[:, 0, 0, 0].tolist() == [10, 20, 30]"
    assert bench.run(python_class(tmp_path / "model", predict)).table()["label"].item() == "1"
