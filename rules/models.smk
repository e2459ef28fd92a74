rule guess:
    """Run a baseline that never looks at an image."""
    input:
        cases=CASES,
    output:
        directory(f"{METHOD_WORK}/guesses"),
    log:
        "results/logs/{benchmark}/{task}/{method}/guess.log",
    conda:
        "../envs/imaging.yaml"
    threads: 1
    resources:
        mem_mb=2000,
    params:
        method=lambda wildcards: method_of(wildcards).settings,
        task=lambda wildcards: task_of(wildcards).outline("covariate"),
        folds=lambda wildcards: plan_of(wildcards).folds,
        code=code("guess", "imaging"),
    script:
        "../scripts/guess.py"
