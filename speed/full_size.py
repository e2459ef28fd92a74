"""Each stage and each command on stand-ins for the four benchmarks, beside its floor.

    make speed SPEED="full_size.py [--only NAME] [--share 0.1] [--seed N] [--keep FOLDER]"

A stage's time is that of its jobs in a real run of Snakemake, as their logs give it. Ratios are of
processor time. The full sizes need 25 GB under TMPDIR.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import floors
import torch
import yaml
from lines import BIN, ROOT, Line, Usage, show, watched
from safetensors.torch import save_file
from stand_ins import STAND_INS, TEAMS, write_answers

from medpodium.config.method import Setting
from medpodium.config.networks import Network
from medpodium.config.resolve import load_config
from medpodium.data.table import blank_shape, load_cases, scored_cases
from medpodium.io.tables import load_table
from medpodium.models.devices import use_channels_last
from medpodium.models.networks.build import build_network
from medpodium.models.networks.parts import Shape
from medpodium.workflow.root import BUILT_IN

CORES = 2
SHARES = (0, 0.1, 1)
_USED = re.compile(r"The job took ([\d.]+) s of processor time, and at most (\d+) MB")
# A user's shell knows nothing of this Python.
_SHELL = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}


class Run:
    """One stand-in at one size. Its public methods are the steps, and yield their lines."""

    def __init__(self, name: str, share: float, seed: int, folder: Path) -> None:
        self.name, self.stand_in, self.seed, self.folder = name, STAND_INS[name], seed, folder
        self.data, self.config, self.results = (folder / n for n in ("data", "my.yaml", "results"))
        self.task, self.is_full = self.stand_in.task, share == 1
        self.times: dict[str, float] = {}  # by the line's name, to compare the sizes
        self.stand_in.write(self.data, self.stand_in.count(share), seed)

    def steps(self) -> Iterator[Line]:
        yield from self.audit()
        yield from self.score_and_rank()
        yield from self.one_more_team()
        yield from self.commands()
        yield from self.network()

    def audit(self) -> Iterator[Line]:
        table = f"results/{self.name}/cases.csv"
        self.first = self._snakemake({"net": self.stand_in.network}, table)
        self.cases = load_cases(self.folder / table)
        self.scored, self.images = scored_cases(self.cases), self._paths(self.cases["image"])
        searching = sum(self._jobs(log)[0] for log in ("find_copies", "audit"))
        floor = floors.empty_workflow().processor + floors.reading(self._files(self.data))
        listing = self.first.processor - searching
        yield self._stage("Planning, listing and digests", listing, self.first.gigabytes, floor)
        self.decoding = floors.decoding(self.images)
        yield self._stage("Search for copies", *self._jobs("find_copies"), self.decoding, 10)
        yield self._stage("Split checks and folds", *self._jobs("audit"))

    def score_and_rank(self) -> Iterator[Line]:
        if self.name == "feta":
            answers = sorted((self.folder / "teams").iterdir())
        else:
            answers = [write_answers(self.name, self.folder, self.scored, self.seed)]
        self.answers = answers
        self.second = self._snakemake(self._teams(TEAMS))
        references = self._references()
        floor = floors.decoding(references, self._files(answers[0])) * len(answers[:TEAMS])
        scoring, peak = self._jobs("score")
        yield self._stage("Check of the truth", *self._jobs("check_truth"))
        yield self._stage("Scoring", scoring, peak, floor)
        yield self._stage("Ranking and report", *self._jobs("rank", "report", "report_cases"))
        yield Line("The run so far, by the clock", f"{self.first.clock + self.second.clock:.1f} s")
        idle, empty = self._medpodium("run", "--configfile", self.config), floors.empty_workflow()
        ratio = idle.clock / empty.clock
        yield Line("medpodium run, nothing to do, over an empty one", str(idle), ratio, at_most=3)

    def one_more_team(self) -> Iterator[Line]:
        if len(self.answers) > TEAMS:
            again = self._snakemake(self._teams(TEAMS + 1))
            share = again.clock / (self.first.clock + self.second.clock)
            most = 0.1 if self.is_full else None
            yield Line("One more team, over the first run", str(again), share, at_most=most)

    def commands(self) -> Iterator[Line]:
        yield self._command("medpodium check", self._medpodium("check", self.config))
        if self.task != "segmentation":
            return
        truth, team = self._folder_of_references(), self.answers[0]
        metrics = ["dice"] if self.name == "qata" else ["dice", "hd95", "euler_difference"]
        floor = floors.decoding(self._files(truth), self._files(team))
        used = self._medpodium("score", truth, team, "--out", "s", "--metrics", ",".join(metrics))
        yield self._command("medpodium score, one team", used, floor)
        call = f"score_folders({str(truth)!r}, {str(team)!r}, metrics={metrics}, cores={CORES})"
        used = self._python(f"from medpodium import score_folders; {call}")
        yield self._command("score_folders, one team", used, floor)
        scores = str(self.results / self.name / self.task / "scores.csv")
        floor = floors.decoding([Path(scores)])
        used = self._medpodium("rank", scores, "--out", "r", "--metrics", ",".join(metrics))
        yield self._command("medpodium rank", used, floor)
        call = f"rank_table({scores!r}, metrics={metrics})"
        used = self._python(f"from medpodium.rank.table import rank_table; {call}")
        yield self._command("rank_table", used, floor)

    def network(self) -> Iterator[Line]:
        network, shape = self._untrained()
        save_file(network.state_dict(), self.folder / "net.safetensors")
        given = {"weights": "net.safetensors", "trained_on": "other_data", "threads": 1}
        answers = f"results/work/{self.name}/tasks/{self.task}/methods/net/predictions"
        shards = CORES if self.task == "segmentation" else 1  # the others take seconds
        self._snakemake({"net": self.stand_in.network | given}, answers, shards=shards)
        yield self._stage("Preprocessing", *self._jobs("preprocess"), self.decoding)
        index = self.results / "work" / self.name / "inputs" / "index.csv"
        names = load_table(index).set_index("image_digest")["input"][self.scored["image_digest"]]
        use_channels_last(network)
        floor = floors.running(network, shape, [index.parent / name for name in names])
        yield self._stage("Inference", *self._jobs("predict*"), floor)

    def _untrained(self) -> tuple[torch.nn.Module, list[int]]:
        """The stand-in's network with random weights, and the shape of its input."""
        benchmark = load_config([self.config], BUILT_IN).benchmarks[self.name]
        setting = Setting(benchmark.definition, self.task, made_up=False)
        method, labels = Network(**self.stand_in.network), getattr(setting.task, "labels", [1])
        size, channels = method.working_size(setting), 3 if self.name == "hrdc" else 1
        torch.manual_seed(self.seed)
        shape = Shape(size, channels, len(labels) + 1, setting.task.kind)
        return build_network(method.design(setting), shape), [channels, *size]

    def _teams(self, most: int) -> dict[str, dict]:
        known = {"trained_on": "other_data"}
        methods = {path.stem: {"predictions": str(path)} | known for path in self.answers[:most]}
        return methods if len(methods) > 1 else methods | {"majority": {"baseline": "majority"}}

    def _paths(self, names: list[str]) -> list[Path]:
        return [self.data / name for name in names]

    def _files(self, path: Path) -> list[Path]:
        return [path] if path.is_file() else [each for each in path.rglob("*.*") if each.is_file()]

    def _references(self) -> list[Path]:
        names = self.scored["truth"] if self.task == "segmentation" else []
        return self._paths([name for name in names if not blank_shape(name)])

    def _folder_of_references(self) -> Path:
        """QaTa's controls have no mask files, so a copy of the team's own stands in."""
        if self.name == "qata":
            return shutil.copytree(self.answers[0], self.folder / "truth", copy_function=os.link)
        return self.data

    def _snakemake(self, methods: dict[str, dict], *targets: str, shards: int = 1) -> Usage:
        run = {"data": "data", "shards": shards, "tasks": {self.task: {"methods": methods}}}
        benchmarks = {self.name: run | self.stand_in.settings}
        self.config.write_text(yaml.safe_dump({"benchmarks": benchmarks}))
        options = ["--cores", CORES, "--directory", self.folder, "--configfile", self.config]
        return watched(BIN / "snakemake", *targets, *options, cwd=ROOT, env=_SHELL)

    def _medpodium(self, *arguments: object) -> Usage:
        return watched(BIN / "medpodium", *arguments, cwd=self.folder, env=_SHELL)

    def _python(self, program: str) -> Usage:
        return watched(BIN / "python", "-c", program, cwd=self.folder, env=_SHELL)

    def _jobs(self, *rules: str) -> tuple[float, float]:
        """The processor time of the rules' jobs, and the largest one's gigabytes."""
        logs = [log for rule in rules for log in self.results.glob(f"logs/**/{rule}.log")]
        used = [_USED.findall(log.read_text())[-1] for log in logs if log.parent.name != "majority"]
        return sum(float(seconds) for seconds, _ in used), max(int(mb) for _, mb in used) / 1e3

    def _stage(
        self, work: str, seconds: float, peak: float, floor: float = 0, most: int = 2
    ) -> Line:
        self.times[work] = seconds
        figures = f"{seconds:.1f} CPU s, {peak:.2f} GB" + f"; floor {floor:.1f}" * bool(floor)
        return Line(work, figures, seconds / floor if floor else None, None, most * self.is_full)

    def _command(self, work: str, used: Usage, floor: float = 0) -> Line:
        self.times[work] = used.processor
        return Line(work, str(used), used.processor / floor if floor else None)


def growth(tenth: Run, full: Run) -> Iterator[Line]:
    for work, seconds in full.times.items():
        most = None if work == "Search for copies" else 11  # which compares all pairs
        figures = f"{seconds:.1f} against {tenth.times[work]:.1f} CPU s"
        yield Line(work, figures, seconds / tenth.times[work], at_most=most)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", action="append", choices=list(STAND_INS))
    parser.add_argument("--share", action="append", type=float, help="of the real size")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="an empty folder in which the runs stay")
    options = parser.parse_args()
    for name in options.only or STAND_INS:
        runs = {}
        for share in options.share or SHARES:
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(options.keep or scratch, f"{name}_{share:g}").absolute()
                runs[share] = Run(name, share, options.seed, folder)
                show(f"{name}, {STAND_INS[name].count(share):,} cases", runs[share].steps())
        if {0.1, 1} <= runs.keys():
            show(f"{name}, ten times the cases", growth(runs[0.1], runs[1]))


if __name__ == "__main__":
    sys.exit(main())
