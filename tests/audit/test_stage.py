"""The reader, the search and the audit together, on real samples and on the demo's phantoms."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from medpodium.audit.search import search_images
from medpodium.audit.stage import Splitting, audit
from medpodium.config.resolve import load_config
from medpodium.data.inventory import Source, take_inventory
from medpodium.io.images import read_picture
from medpodium.phantoms.demo import draw_benchmark
from medpodium.workflow.plan import plan_run
from support.auditing import dropped, said, searched
from support.copies import altered_picture
from support.workflow import Project

DEFINITIONS = Path(__file__).parents[2] / "config" / "benchmarks"
# Model-labelled: each of these pairs of X-rays was viewed side by side, and is one picture.
CLOSE_COPIES = {"1137 3680", "1835 2851", "2222 770", "2972 759", "3977 804", "4020 667"}
CLOSE_COPIES |= {"2077 sub-S12197", "sub-S09768 sub-S09867"}
# These are trimmed by well over 3%, so they need not be found.
CROPPED_COPIES = {"1000 733", "1601 2512", "193 4336", "1938 2474", "2240 4592", "2328 889"}
CROPPED_COPIES |= {"2499 2524", "2987 429", "1635 3805"}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # where digests are kept

    def audit_folder(name, data, *tasks, **settings):
        entered = {task: {"methods": {"m": {"baseline": "majority"}}} for task in tasks}
        Project(tmp_path).configure({name: {"data": str(data), "tasks": entered, **settings}})
        plan = plan_run(load_config([tmp_path / "my.yaml"], DEFINITIONS, {}))[name]
        inventory = take_inventory(data, Source.model_validate(plan.data.source()))
        modality = plan.model_input()["modality"]
        found = search_images(inventory, data, tmp_path / "sketches", modality, "", cores=1)
        return audit(inventory, *found, Splitting.model_validate(plan.splitting()))

    return audit_folder


def test_erdes_tests_on_clips_that_the_macula_task_learns_from(run, samples):
    cases, findings = run("erdes", samples / "erdes", "non_rd_vs_rd", "normal_vs_rd")
    assert cases["used"].all()
    assert set(findings["check"]) == {"cross_task", "content_not_checked"}
    for task, expected in {"non_rd_vs_rd": [72, 12], "normal_vs_rd": [73, 7]}.items():
        details = findings["detail"][findings["task"] == task]
        places = [f"the {side} set of macula_detached_vs_intact" for side in ("train", "val")]
        assert [details.str.contains(place).sum() for place in places] == expected


@pytest.mark.slow
def test_qata_loses_its_one_leak(run, samples):
    cases, findings = run("qata", samples / "qata", "segmentation", split="v2")
    assert dropped(cases) == {"covid_4134": "leak"}
    leak, *others = said(findings, "near_duplicate")
    assert leak == ("error", "covid_4134", "sub-S09512_ses-E21506_run-1_bp-chest_vp-pa_dx")
    found = {
        " ".join(sorted(name.partition("_ses")[0].removeprefix("covid_") for name in pair))
        for _, *pair in others
    }
    assert CLOSE_COPIES <= found <= CLOSE_COPIES | CROPPED_COPIES


@pytest.mark.slow
def test_98_percent_of_planted_xray_copies_are_found(tmp_path, samples):
    rng = np.random.default_rng(2024)
    originals = sorted((samples / "qata").glob("**/Images/*.png"))
    copies = []
    for path in rng.choice(originals, 500, replace=False):
        copies.append(tmp_path / f"{path.stem}-copy.bmp")
        Image.fromarray(altered_picture(rng, read_picture(path, colour=False))).save(copies[-1])
    pairs, _ = searched(originals + copies, "xray", tmp_path / "store")
    assert sum(other == f"{one}-copy" for one, other in pairs) >= 490


@pytest.mark.slow
def test_hrdc_has_one_copy_and_neighbouring_weeks_of_the_atlas_are_none(run, samples):
    _, findings = run("hrdc", samples / "hrdc", "retinopathy")
    assert said(findings, "near_duplicate") == [("info", "0004adda", "00004f49")]
    _, findings = run("feta", samples / "fetal" / "atlas", "segmentation")
    assert findings["check"].tolist() == ["count"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "task"),
    [
        ("erdes", "normal_vs_rd"),
        ("qata", "detection"),
        ("hrdc", "retinopathy"),
        ("feta", "segmentation"),
    ],
)
def test_the_demo_has_only_the_leak_that_was_planted(run, tmp_path, name, task):
    draw_benchmark(name, tmp_path, seed=3)
    cases, findings = run(name, tmp_path / "data", task)
    planted = ["755384_00019"] if name == "erdes" else []
    about_images = findings[~findings["check"].isin(["count", "cross_task"])]
    assert about_images["case"].tolist() == list(dropped(cases)) == planted
