report: "captions/workflow.rst"


DESCRIPTIONS = {name: plan.description() for name, plan in PLANS.items()}
PREPARED = [name for name, plan in PLANS.items() if plan.prepares]


rule report:
    """Draw the page that can be published, with its figures and tables."""
    input:
        collect([CASES, "results/{benchmark}/audit.csv"], benchmark=PLANS),
        collect("results/{benchmark}/preprocessing.csv", benchmark=PREPARED),
        for_each_task("results/{benchmark}/{task}/leaderboard.csv"),
        for_each_task("results/{benchmark}/{task}/stability.csv"),
        for_each_task("results/{benchmark}/{task}/significance.csv"),
        for_each_task("results/{benchmark}/{task}/analysis"),
    output:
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
        mem_mb=2000,
    params:
        benchmarks=DESCRIPTIONS,
        code=code("report", "report"),
    script:
        "../scripts/report.py"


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
        mem_mb=4000,
    params:
        benchmarks=DESCRIPTIONS,
        code=code("report_cases", "imaging"),
    script:
        "../scripts/report_cases.py"
