"""What jobs ask a cluster for, and the environment that they start in."""

import subprocess

import pandas as pd
import pytest

from medpodium.config.resolve import load_config
from medpodium.workflow import conda
from medpodium.workflow.needs import local_rules, need_of
from medpodium.workflow.plan import plan_run
from support.workflow import ROOT, outside_environment

CONFIG = """
benchmarks:
  qata:
    data: .
    shards: 4
    tasks:
      segmentation: {methods: {short: {baseline: unet, epochs: 1}, long: {baseline: unet}}}
      detection: {methods: {majority: {baseline: majority}}}
"""
RULES = ["download", "list_cases", "find_copies", "score", "rank", "train"]


@pytest.fixture
def plans_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my.yaml").write_text(CONFIG)
    (tmp_path / "results/work/qata").mkdir(parents=True)

    def plans_for(cases, file_bytes):
        (tmp_path / "a.png").write_bytes(bytes(file_bytes))
        listing = pd.DataFrame({"case": range(cases), "image": "a.png"})
        listing.to_csv(tmp_path / "results/work/qata/inventory.csv")
        return plan_run(load_config([tmp_path / "my.yaml"], ROOT / "config/benchmarks"))

    return plans_for


def test_a_small_set_keeps_all_but_networks_local_and_a_large_one_only_its_tables(plans_for):
    assert set(local_rules(RULES, plans_for(100, 30_000))) >= set(RULES) - {"train"}
    large = local_rules(RULES, plans_for(120_000, 30_000))
    assert [rule for rule in RULES if rule in large] == ["download", "list_cases", "rank"]


def test_memory_follows_the_files_and_time_the_cases_epochs_shards_and_device(plans_for):
    def need(rule, plans, device="cpu", **job):
        return need_of(rule, plans, {"benchmark": "qata", "task": "segmentation", **job}, device)

    small, heavy = (need("preprocess", plans_for(80, size)) for size in (30_000, 30_000_000))
    assert heavy.mb - small.mb > 8 * 30  # at least the files that are open at once
    plans = plans_for(2000, 30_000)
    short, long = (need("train", plans, method=name) for name in ("short", "long"))
    assert long.seconds == pytest.approx(50 * short.seconds)
    assert need("train", plans, "cuda", method="long").seconds < long.seconds / 10
    whole, part = (need(rule, plans, method="long") for rule in ("predict", "predict_shard"))
    assert whole.seconds == pytest.approx(4 * part.seconds)
    assert [short.memory_mb(n) / short.memory_mb(1) for n in (2, 3)] == [2, 4]
    assert (short.minutes(2), long.minutes(3)) == (2 * short.minutes(1), 24 * 60)


@pytest.mark.workflow
def test_the_short_way_into_an_environment_sets_what_conda_does(tmp_path):
    for folder in ("conda-meta", "etc/conda/activate.d"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "conda-meta/history").touch()
    (tmp_path / "etc/conda/activate.d/a.sh").write_text('export OWN="$CONDA_PREFIX/x"')

    def after(entering):
        line = f'{entering} {tmp_path}; echo "$CONDA_PREFIX $OWN ${{PATH%%:*}} ${{STATED:-}}"'
        return subprocess.check_output(["bash", "-c", line], env=outside_environment(), text=True)

    ours = f"source {conda.PREFIX}/bin/activate"
    theirs = f"source {conda.PREFIX}/etc/profile.d/conda.sh; conda activate"
    assert after(ours) == after(theirs) == f"{tmp_path} {tmp_path}/x {tmp_path}/bin \n"
    (tmp_path / "conda-meta/state").write_text('{"env_vars": {"STATED": "1"}}')
    assert after(ours).endswith(" 1\n")
