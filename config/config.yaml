# The demo: all four benchmarks and their eleven tasks, on made-up data and at a small size.
# `snakemake --configfile yours.yaml` replaces this file whole. docs/settings.md lists every key.
seed: 0
benchmarks:
  erdes:
    data: demo # with one test clip of normal_vs_rd planted in its training set
    # The clips show a scanner's whole screen, so a detector is trained to crop them to the eye.
    roi: {boxes: demo, size: 128, steps: 400, frames: 5, threads: 1}
    input_size: [8, 32, 32]
    tasks:
      normal_vs_rd: &clips
        methods:
          majority: {baseline: majority}
          small_cnn: {baseline: small_cnn, width: 8, epochs: 15}
          team_careful: {predictions: "demo:careful"}
      non_rd_vs_rd: *clips
      pvd_vs_rd: *clips
      normal_vs_pvd: *clips
      macula_detached_vs_intact:
        methods:
          majority: {baseline: majority}
          small_cnn: {baseline: small_cnn, width: 8, epochs: 30}
          team_careful: {predictions: "demo:careful", positive: intact}

  qata:
    data: demo
    folds: 2
    input_size: 64
    tasks:
      segmentation:
        methods:
          majority: {baseline: majority}
          small_unet: {baseline: small_unet, width: 8}
          team_careful: &careful {predictions: "demo:careful", trained_on: other_data}
          team_hasty: &hasty {predictions: "demo:hasty", trained_on: other_data}
      detection: &pictures
        methods:
          majority: {baseline: majority}
          small_cnn: {baseline: small_cnn, width: 8}
          team_careful: *careful
          team_hasty: *hasty

  hrdc:
    data: demo
    folds: 2
    input_size: 64
    tasks:
      hypertension: *pictures
      retinopathy: *pictures

  feta:
    data: demo
    folds: 2
    input_size: 32
    subgroups: [Pathology]
    tasks:
      segmentation:
        methods:
          small_unet: {baseline: small_unet, width: 8, epochs: 40, learning_rate: 0.01}
          team_careful: *careful
          team_hasty: *hasty
          # One mask is missing and one is cut short.
          team_broken: {predictions: "demo:broken", trained_on: other_data}
      biometry:
        methods:
          age_line: {baseline: line}
          small_cnn: {baseline: small_cnn, width: 8, batch_size: 4}
          team_careful: *careful
          team_hasty: *hasty
