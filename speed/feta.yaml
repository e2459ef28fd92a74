# The recorded run of unet3d, on the 15 volumes of the spina bifida atlas in FeTA's layout.
seed: 0
device: cpu
benchmarks:
  feta:
    data: ../../shared/data/fetal/atlas
    folds: 2
    tasks:
      segmentation:
        methods:
          unet3d: {baseline: unet3d}
