rule audit:
    """Check the splits, drop leaks from training, and draw folds that keep patients whole."""
    input:
        inventory=f"{WORK}/inventory.csv",
    output:
        cases=CASES,
        findings="results/{benchmark}/audit.csv",
    log:
        "results/logs/{benchmark}/audit.log",
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=2000,
    params:
        splitting=lambda wildcards: plan_of(wildcards).splitting(),
        code=code("audit", "tables"),
    script:
        "../scripts/audit.py"
