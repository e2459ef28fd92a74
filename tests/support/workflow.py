"""Running the real workflow, with conda, as a user does."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import yaml

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / ".venv" / "bin"


def outside_environment():
    """The variables of a user's shell, which knows nothing of the tests' own Python."""
    return {k: v for k, v in os.environ.items() if not k.startswith(("CONDA", "PYTHON"))}


@dataclass
class Project:
    """A user's folder, with a config file and the results of running it."""

    folder: Path
    checkout: Path = ROOT

    @property
    def results(self):
        return self.folder / "results"

    def configure(self, benchmarks, **settings):
        self.folder.mkdir(parents=True, exist_ok=True)
        text = yaml.safe_dump({**settings, "benchmarks": benchmarks}, sort_keys=False)
        (self.folder / "my.yaml").write_text(text)
        return self

    def run(self, *arguments, cores=2, succeeds=True):
        """Run snakemake from the checkout, on the config if there is one, and give its output."""
        config = self.folder / "my.yaml"
        command = [BIN / "snakemake", *arguments, "--cores", str(cores), "--directory", self.folder]
        done = subprocess.run(
            [*command, *(["--configfile", config] if config.exists() else [])],
            cwd=self.checkout,
            env=outside_environment(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert (done.returncode == 0) == succeeds, done.stdout[-6000:]
        return done.stdout

    def planned(self, *arguments):
        """How many jobs of each rule a run would start."""
        stats = self.run(*arguments, "--dry-run").rpartition("Job stats:")
        counts = dict(re.findall(r"^(\w+) +(\d+)$", stats[2], re.MULTILINE)) if stats[1] else {}
        return {rule: int(n) for rule, n in counts.items() if rule not in ("all", "total")}

    def table(self, name):
        """A table under results/, with its names as text."""
        text = dict.fromkeys(["case", "other_case", "group", "method", "label"], str)
        return pd.read_csv(self.results / name, dtype=text, keep_default_na=False, na_values=[""])
