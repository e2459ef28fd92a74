rule report:
    """Draw the page that can be published."""
    input:
        cases=collect(CASES, benchmark=PLANS),
        findings=collect("results/{benchmark}/audit.csv", benchmark=PLANS),
        leaderboards=for_each_task("results/{benchmark}/{task}/leaderboard.csv"),
    output:
        page="results/report/index.html",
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
