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
        mem_mb=memory,
        runtime=minutes,
    params:
        method=lambda wildcards: method_of(wildcards).settings,
        task=lambda wildcards: task_of(wildcards).outline("covariate"),
        folds=lambda wildcards: plan_of(wildcards).folds,
        code=code("guess", "imaging"),
    script:
        "../scripts/guess.py"


rule unpack_predictions:
    """Unpack ready-made predictions that came as an archive."""
    input:
        RECORD_BEGUN,
    output:
        directory(f"{METHOD_WORK}/unpacked"),
    log:
        "results/logs/{benchmark}/{task}/{method}/unpack_predictions.log",
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        digest=lambda wildcards: submission_of(wildcards)["digest"],
        code=code("unpack_predictions", "tables"),
    script:
        "../scripts/unpack_predictions.py"


rule derive:
    """Run an ensemble, or a baseline that works on another method's masks."""
    input:
        sources_of,
        cases=CASES,
    output:
        directory(f"{METHOD_WORK}/derived"),
    log:
        "results/logs/{benchmark}/{task}/{method}/derive.log",
    conda:
        "../envs/imaging.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        derivation=lambda wildcards: plan_of(wildcards).derivation(wildcards.task, wildcards.method),
        code=code("derive", "imaging"),
    script:
        "../scripts/derive.py"
