from importlib.metadata import version

from medpodium.config.method import NETWORK_ANSWERS
from medpodium.workflow import provenance


report: "captions/workflow.rst"


DESCRIPTIONS = {name: plan.description() for name, plan in PLANS.items()}
PREPARED = [name for name, plan in PLANS.items() if plan.prepares]
WEIGHTS = provenance.weights_files(PLANS) + [path for raw in RAW.values() for path in raw.weights]
# Also where the last team has left, so that its file goes too.
WITH_TEAMS = [
    name
    for name, plan in PLANS.items()
    if any(plan.ranking(task)["teams"] or plan.ranking(task)["skipped"] for task in plan.entries)
    or any(Path("results", name, "teams").glob("*.txt"))
]


rule report:
    """Draw the page that can be published, with its figures and tables."""
    input:
        collect([CASES, "results/{benchmark}/audit.csv"], benchmark=PLANS),
        collect("results/{benchmark}/preprocessing.csv", benchmark=PREPARED),
        for_each_task("results/{benchmark}/{task}/leaderboard.csv"),
        for_each_task("results/{benchmark}/{task}/stability.csv"),
        for_each_task("results/{benchmark}/{task}/significance.csv"),
        for_each_task("results/{benchmark}/{task}/analysis"),
        collect("results/{benchmark}/teams", benchmark=WITH_TEAMS),
        [
            str(plan.folder(task, key) / f"fold{fold}.curve.csv")
            for plan in PLANS.values()
            for task, entries in plan.entries.items()
            for key, entry in entries.items()
            if entry.method.ANSWERS == NETWORK_ANSWERS
            for fold in range(plan.folds)
        ],
        inventories=collect(f"{WORK}/inventory.csv", benchmark=PLANS),
        weights=WEIGHTS,
    output:
        provenance="results/provenance.json",
        page=report("results/report/index.html", "captions/page.rst", category="Report"),
        figures=report(
            directory("results/report/figures"),
            "captions/figure.rst",
            patterns=["{benchmark,[^/]+}/{task,[^/]+}/{name,[^/]+}.svg"],
            category="{benchmark}",
            subcategory="Figures",
            labels={"task": "{task}", "figure": "{name}"},
        ),
        tables=report(
            directory("results/report/tables"),
            "captions/table.rst",
            patterns=["{benchmark,[^/]+}/{name}.csv"],
            category="{benchmark}",
            subcategory="Tables",
            labels={"table": "{name}"},
        ),
    log:
        "results/logs/report.log",
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        benchmarks=DESCRIPTIONS,
        provenance=lambda wildcards: provenance.planned(PLANS, DEVICE, version("snakemake")),
        code=code("report", "report"),
    script:
        "../scripts/report.py"


rule report_teams:
    """Write each team a file that is fit to send: its total scores and its failed cases."""
    input:
        CASES,
        "results/{benchmark}/audit.csv",
        lambda wildcards: collect(
            "results/{benchmark}/{task}/{name}",
            task=plan_of(wildcards).entries,
            name=["leaderboard.csv", "problems.csv", "analysis"],
            **wildcards,
        ),
    output:
        directory("results/{benchmark}/teams"),
    log:
        "results/logs/{benchmark}/report_teams.log",
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        description=lambda wildcards: DESCRIPTIONS[wildcards.benchmark],
        code=code("report_teams", "report"),
    script:
        "../scripts/report_teams.py"


rule report_cases:
    """Draw the private page: each method's cases, the audit's pairs and the preprocessing."""
    input:
        collect([CASES, "results/{benchmark}/audit.csv"], benchmark=PLANS),
        collect("results/{benchmark}/preprocessing.csv", benchmark=PREPARED),
        collect(f"{WORK}/inputs/index.csv", benchmark=PREPARED),
        for_each_task("results/{benchmark}/{task}/leaderboard.csv"),
        for_each_task("results/{benchmark}/{task}/problems.csv"),
        [
            f"{METHOD_WORK}/scores.csv".format(benchmark=name, task=task, method=method)
            for name, plan in PLANS.items()
            for task, entries in plan.entries.items()
            for method in entries
        ],
    output:
        page="results/report/cases.html",
    log:
        "results/logs/report_cases.log",
    conda:
        "../envs/imaging.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        benchmarks=DESCRIPTIONS,
        code=code("report_cases", "imaging"),
    script:
        "../scripts/report_cases.py"
