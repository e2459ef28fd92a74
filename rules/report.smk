TRAINING = [name for name, plan in PLANS.items() if plan.trains]


rule report:
    """Draw the page that can be published, with its figures and tables."""
    input:
        collect([CASES, "results/{benchmark}/audit.csv"], benchmark=PLANS),
        collect("results/{benchmark}/preprocessing.csv", benchmark=TRAINING),
        for_each_task("results/{benchmark}/{task}/leaderboard.csv"),
        for_each_task("results/{benchmark}/{task}/stability.csv"),
        for_each_task("results/{benchmark}/{task}/significance.csv"),
        for_each_task("results/{benchmark}/{task}/analysis"),
    output:
        page="results/report/index.html",
        figures=directory("results/report/figures"),
        tables=directory("results/report/tables"),
    log:
        "results/logs/report.log",
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=2000,
    params:
        benchmarks={name: plan.description() for name, plan in PLANS.items()},
        code=code("report", "report"),
    script:
        "../scripts/report.py"
