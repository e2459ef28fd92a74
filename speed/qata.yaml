# The recorded run of the tuned U-Net, on 1,500 training and 502 test images of QaTa-COV19 v2.
seed: 0
device: cpu
benchmarks:
  qata:
    data: ../../shared/data/qata
    split: v2
    tasks:
      segmentation:
        methods:
          unet: {baseline: unet, encoder: resnet18, recipe: tuned}
