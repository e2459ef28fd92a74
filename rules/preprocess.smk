rule preprocess:
    """Turn each image into a model input. Those of unchanged images are kept between runs."""
    input:
        cases=CASES,
    output:
        crops="results/{benchmark}/preprocessing.csv",
        listing=f"{WORK}/inputs/index.csv",
    log:
        "results/logs/{benchmark}/preprocess.log",
    conda:
        "../envs/imaging.yaml"
    threads: 8
    resources:
        mem_mb=4000,
    params:
        model_input=lambda wildcards: plan_of(wildcards).model_input(),
        code=code("preprocess", "imaging"),
    script:
        "../scripts/preprocess.py"
