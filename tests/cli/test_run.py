import pytest

from medpodium.cli.run import snakemake_arguments
from support.workflow import ROOT

SNAKEFILE = ["--snakefile", str(ROOT / "Snakefile")]


@pytest.mark.parametrize(
    ("given", "passed"),
    [
        ("a.csv -n", ["--cores", "all", *SNAKEFILE, "a.csv", "-n"]),
        ("-c4", [*SNAKEFILE, "-c4"]),
        ("--profile=profiles/slurm", [*SNAKEFILE, "--profile", str(ROOT / "profiles/slurm")]),
        ("--profile mine", [*SNAKEFILE, "--profile", "mine"]),
    ],
)
def test_snakemake_gets_the_packaged_workflow(tmp_path, monkeypatch, given, passed):
    monkeypatch.chdir(tmp_path)
    assert snakemake_arguments(given.split()) == passed


def test_a_folders_own_profile_comes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "profiles/slurm").mkdir(parents=True)
    assert snakemake_arguments(["--profile", "profiles/slurm"])[-1] == "profiles/slurm"
