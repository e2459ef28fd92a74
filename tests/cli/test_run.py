import pytest

from medpodium.cli.run import snakemake_arguments
from medpodium.io.errors import InputError
from support.workflow import ROOT

QUIET = ["--quiet", "rules"]
SNAKEFILE = ["--snakefile", str(ROOT / "Snakefile")]


@pytest.mark.parametrize(
    ("given", "passed"),
    [
        ("a.csv -n", ["--cores", "all", *SNAKEFILE, "a.csv", "-n"]),
        ("-c4", [*QUIET, *SNAKEFILE, "-c4"]),
        (
            "--profile=profiles/slurm",
            [*QUIET, *SNAKEFILE, "--profile", str(ROOT / "profiles/slurm")],
        ),
        ("--profile mine", [*QUIET, *SNAKEFILE, "--profile", "mine"]),
    ],
)
def test_snakemake_gets_the_packaged_workflow(tmp_path, monkeypatch, given, passed):
    monkeypatch.chdir(tmp_path)
    assert snakemake_arguments(given.split()) == passed


def test_a_folders_own_profile_comes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "profiles/slurm").mkdir(parents=True)
    assert snakemake_arguments(["--profile", "profiles/slurm"])[-1] == "profiles/slurm"


@pytest.mark.parametrize(("given", "named"), [("other.yaml", "other.yaml"), ("-c2", "my.yaml")])
def test_the_demo_is_not_run_in_place_of_a_config(tmp_path, monkeypatch, given, named):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my.yaml").touch()
    with pytest.raises(InputError, match=f"write --configfile {named}"):
        snakemake_arguments([given])
