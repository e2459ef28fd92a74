"""FeTA's atlas sample, through snakemake."""

import shutil

import nibabel
import numpy as np
import pandas as pd
import pytest
import surface_distance

from support.workflow import Project

pytestmark = pytest.mark.workflow

RANKING_METRICS = {"dice": False, "hd95_mm": True, "volume_similarity": False}
RANKING_METRICS |= {"euler_difference": True}  # whether lower is better


def feta(data, **folders):
    methods = {
        name: {"predictions": str(folder), "trained_on": "other_data"}
        for name, folder in folders.items()
    }
    return {"feta": {"data": str(data), "tasks": {"segmentation": {"methods": methods}}}}


def writable_copy(source, target):
    shutil.copytree(source, target, copy_function=shutil.copyfile)
    for folder in [target, *target.rglob("*/")]:
        folder.chmod(0o755)
    return target


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.fixture(scope="module")
def expected(samples):
    return pd.read_csv(samples / "fetal/expected_scores.csv", dtype={"label": str})


@pytest.fixture(scope="module")
def atlas(samples, tmp_path_factory):
    teams = {name: samples / "fetal/predictions" / name for name in ("neighbour", "warped")}
    project = Project(tmp_path_factory.mktemp("atlas"))
    project.configure(feta(samples / "fetal/atlas", **teams)).run()
    return project


def test_scores_equal_the_official_code(atlas, expected):
    keys = ["method", "case", "label"]
    scores = atlas.table("feta/segmentation/scores.csv")
    ours = scores.pivot(index=keys, columns="metric", values="value")
    metrics = [*RANKING_METRICS, "betti0", "betti1", "betti2"]
    assert set(scores["status"]) == {"ok"}
    assert list(ours.index) == list(expected.set_index(keys).index)
    np.testing.assert_allclose(ours[metrics], expected[metrics], rtol=1e-8)


def test_ranking_follows_the_challenge_page(atlas, expected):
    means = expected.groupby(["label", "method"])[list(RANKING_METRICS)].mean()
    rank_sum = sum(
        means[metric].groupby("label").rank(method="min", ascending=lower).groupby("method").sum()
        for metric, lower in RANKING_METRICS.items()
    ).sort_values()
    board = atlas.table("feta/segmentation/leaderboard.csv").set_index("method")
    assert board["rank"].to_dict() == {"warped": 1, "neighbour": 2}
    assert list(board["rank_sum"].items()) == list(rank_sum.items())
    overall = means.groupby("method").mean().loc[board.index]
    np.testing.assert_allclose(board[list(RANKING_METRICS)], overall, rtol=1e-8)


def test_a_partial_copy_says_so(atlas):
    board = atlas.table("feta/segmentation/leaderboard.csv")
    assert not board["comparable"].any()
    assert board["note"].str.contains("partial").all()
    counts = atlas.table("feta/audit.csv").query("check == 'count'")
    assert "15 cases, and the official one 80" in counts["detail"].item()


def test_ready_made_predictions_need_no_preprocessing_and_nothing_of_the_demo(atlas):
    made = {path.name for path in atlas.results.iterdir()}
    assert made == {"feta", "logs", "provenance.json", "report", "work"}
    assert not {"preprocess", "train", "draw_demo"} & set(atlas.planned("--forceall"))


def test_a_second_run_does_nothing(atlas):
    assert "Nothing to be done" in atlas.run()


def test_a_partly_broken_method_pays_and_stops_nobody(samples, expected, tmp_path):
    warped = samples / "fetal/predictions/warped"
    broken = writable_copy(warped, tmp_path / "broken")
    shutil.rmtree(broken / "sub-003")
    cut_short(next(broken.glob("sub-007/anat/*")))
    project = Project(tmp_path).configure(
        feta(samples / "fetal/atlas", warped=warped, broken=broken)
    )
    project.run()

    board = project.table("feta/segmentation/leaderboard.csv").set_index("method")
    assert board[["rank", "missing"]].T.to_dict("list") == {"warped": [1, 0], "broken": [2, 2]}
    own = expected[expected["method"] == "warped"]
    failed = own["case"].isin(["sub-003", "sub-007"])
    assert board.at["warped", "dice"] == pytest.approx(own["dice"].mean())
    assert board.at["broken", "dice"] == pytest.approx(own["dice"].mask(failed, 0).mean())
    for metric in ("hd95_mm", "euler_difference"):
        price = 2 * own.groupby("label")[metric].transform("max")
        assert board.at["broken", metric] == pytest.approx(own[metric].mask(failed, price).mean())
    scores = project.table("feta/segmentation/scores.csv").query("status != 'ok'")
    assert set(zip(scores["case"], scores["status"], strict=True)) == {
        ("sub-003", "missing"),
        ("sub-007", "unreadable"),
    }
    assert scores["value"].isna().all()


def test_an_unreadable_reference_stops_the_run_and_is_named(samples, tmp_path):
    data = writable_copy(samples / "fetal/atlas", tmp_path / "data")
    reference = data / "sub-009/anat/sub-009_rec-atlas_dseg.nii.gz"
    cut_short(reference)
    project = Project(tmp_path).configure(feta(data, warped=samples / "fetal/predictions/warped"))
    output = project.run(succeeds=False)
    assert f"{reference}: is cut short" in "".join(output.splitlines()[-10:])
    assert "Traceback" not in output
    assert not (project.results / "feta/segmentation/leaderboard.csv").exists()


REGIONS = """
title: Regions
layout: feta
modality: volume
tasks:
  segmentation:
    kind: segmentation
    labels: {1: a, 2: b, 3: c, 4: d, 5: e, 6: f, 7: g}
    regions: {hindbrain: [5, 7]}
    rank_by: surface_dice
    metrics: [hd, assd]
    tolerance_mm: 1.0
"""


def test_a_definition_may_ask_for_regions_and_further_distances(samples, tmp_path):
    (tmp_path / "regions.yaml").write_text(REGIONS)
    benchmarks = feta(samples / "fetal/atlas", neighbour=samples / "fetal/predictions/neighbour")
    benchmarks["feta"]["definition"] = "regions.yaml"
    project = Project(tmp_path).configure(benchmarks)
    project.run()

    truth, prediction = (
        nibabel.load(next(samples.glob(f"fetal/{folder}/sub-004/anat/*dseg.nii.gz")))
        for folder in ("atlas", "predictions/neighbour")
    )
    masks = (np.isin(image.get_fdata(), [5, 7]) for image in (truth, prediction))
    distances = surface_distance.compute_surface_distances(*masks, truth.header.get_zooms())
    scores = project.table("feta/segmentation/scores.csv").query("case == 'sub-004'")
    ours = scores.set_index(["label", "metric"])["value"]["hindbrain"]
    assert list(ours.index) == ["hd_mm", "assd_mm", "surface_dice"]
    assert ours["hd_mm"] == pytest.approx(surface_distance.compute_robust_hausdorff(distances, 100))
    official = surface_distance.compute_surface_dice_at_tolerance(distances, 1.0)
    assert ours["surface_dice"] == pytest.approx(official)
