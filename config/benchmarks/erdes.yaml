title: ERDES
layout: erdes
modality: ultrasound
input_size: [96, 128, 128]
evaluation: test_set
citation: Navard et al., arXiv:2508.04735
licence: CC BY 4.0
download:
  page: https://zenodo.org/records/18644370
  files:
    - url: https://zenodo.org/records/18644370/files/splits.zip?download=1
      checksum: md5:c5630e3f056ce358dcd384aaed946e64
    - url: https://zenodo.org/records/18644370/files/clips.zip?download=1 # checksum not known
caveats:
  - The clips carry no patient ids, so one patient may be in both the training and the test set.
tasks:
  normal_vs_rd:
    title: Normal against retinal detachment
    kind: classification
    classes: [normal, rd]
    rank_by: f1
    counts: {train: [3051, 362], val: [337, 40], test: [845, 100]}
    published:
      source: Navard et al., the tables of OSUPCVLab/ERDES, cut at three decimals
      differs: The published figures fit 954 clips, and the official test list has 945.
      rows:
        vit: {f1: 0.684, accuracy: 0.937, precision: 0.730, sensitivity: 0.643, specificity: 0.971}
        unetr: {f1: 0.735, accuracy: 0.946, precision: 0.771, sensitivity: 0.702, specificity: 0.975}
        senet: {f1: 0.826, accuracy: 0.967, precision: 0.948, sensitivity: 0.732, specificity: 0.995}
        swinunetr: {f1: 0.750, accuracy: 0.947, precision: 0.757, sensitivity: 0.742, specificity: 0.971}
        vnet: {f1: 0.898, accuracy: 0.980, precision: 0.976, sensitivity: 0.831, specificity: 0.997}
        resnet3d: {f1: 0.896, accuracy: 0.977, precision: 0.892, sensitivity: 0.900, specificity: 0.987}
        unetplusplus: {f1: 0.929, accuracy: 0.985, precision: 0.948, sensitivity: 0.910, specificity: 0.994}
        unet3d: {f1: 0.959, accuracy: 0.991, precision: 0.969, sensitivity: 0.950, specificity: 0.996}
  non_rd_vs_rd:
    title: Normal or PVD against retinal detachment
    kind: classification
    classes: [non_rd, rd]
    rank_by: f1
    counts: {train: [3511, 362], val: [391, 40], test: [977, 100]}
    published:
      source: Navard et al., the tables of OSUPCVLab/ERDES, cut at three decimals
      rows:
        vit: {f1: 0.693, accuracy: 0.943, precision: 0.696, sensitivity: 0.689, specificity: 0.969}
        unetr: {f1: 0.619, accuracy: 0.935, precision: 0.678, sensitivity: 0.569, specificity: 0.972}
        senet: {f1: 0.784, accuracy: 0.964, precision: 0.907, sensitivity: 0.689, specificity: 0.992}
        swinunetr: {f1: 0.727, accuracy: 0.952, precision: 0.781, sensitivity: 0.680, specificity: 0.980}
        vnet: {f1: 0.882, accuracy: 0.979, precision: 0.943, sensitivity: 0.829, specificity: 0.994}
        resnet3d: {f1: 0.874, accuracy: 0.974, precision: 0.817, sensitivity: 0.939, specificity: 0.978}
        unetplusplus: {f1: 0.875, accuracy: 0.976, precision: 0.871, sensitivity: 0.879, specificity: 0.986}
        unet3d: {f1: 0.906, accuracy: 0.982, precision: 0.893, sensitivity: 0.920, specificity: 0.988}
  macula_detached_vs_intact:
    title: Macula detached against intact
    kind: classification
    classes: [detached, intact]
    ask_positive: true
    rank_by: f1
    counts: {train: [217, 143], val: [25, 16], test: [61, 40]}
    published:
      source: Navard et al., the tables of OSUPCVLab/ERDES, cut at three decimals
      differs: The published figures fit 102 clips, and the official test list has 101.
      rows:
        vit: {f1: 0.666, accuracy: 0.725, precision: 0.636, sensitivity: 0.699, specificity: 0.741}
        unetr: {f1: 0.696, accuracy: 0.735, precision: 0.632, sensitivity: 0.774, specificity: 0.709}
        senet: {f1: 0.704, accuracy: 0.794, precision: 0.806, sensitivity: 0.625, specificity: 0.903}
        swinunetr: {f1: 0.699, accuracy: 0.764, precision: 0.699, sensitivity: 0.699, specificity: 0.806}
        vnet: {f1: 0.776, accuracy: 0.813, precision: 0.733, sensitivity: 0.824, specificity: 0.806}
        resnet3d: {f1: 0.810, accuracy: 0.862, precision: 0.882, sensitivity: 0.750, specificity: 0.935}
        unetplusplus: {f1: 0.800, accuracy: 0.862, precision: 0.933, sensitivity: 0.699, specificity: 0.967}
        unet3d: {f1: 0.857, accuracy: 0.882, precision: 0.818, sensitivity: 0.899, specificity: 0.870}
  pvd_vs_rd:
    title: PVD against retinal detachment
    kind: classification
    classes: [pvd, rd]
    rank_by: f1
    counts: {train: [465, 361], val: [52, 40], test: [129, 101]}
    published:
      source: Navard et al., the tables of OSUPCVLab/ERDES, cut at three decimals
      differs: The published figures fit 231 clips, and the official test list has 230.
      rows:
        vit: {f1: 0.696, accuracy: 0.740, precision: 0.718, sensitivity: 0.676, specificity: 0.790}
        unetr: {f1: 0.699, accuracy: 0.766, precision: 0.807, sensitivity: 0.617, specificity: 0.883}
        senet: {f1: 0.804, accuracy: 0.848, precision: 0.935, sensitivity: 0.705, specificity: 0.961}
        swinunetr: {f1: 0.738, accuracy: 0.757, precision: 0.705, sensitivity: 0.774, specificity: 0.744}
        vnet: {f1: 0.805, accuracy: 0.831, precision: 0.818, sensitivity: 0.794, specificity: 0.860}
        resnet3d: {f1: 0.865, accuracy: 0.878, precision: 0.849, sensitivity: 0.882, specificity: 0.875}
        unetplusplus: {f1: 0.878, accuracy: 0.887, precision: 0.839, sensitivity: 0.921, specificity: 0.860}
        unet3d: {f1: 0.863, accuracy: 0.874, precision: 0.828, sensitivity: 0.901, specificity: 0.852}
  normal_vs_pvd:
    title: Normal against PVD
    kind: classification
    classes: [normal, pvd]
    rank_by: f1
    counts: {train: [3047, 465], val: [339, 52], test: [847, 129]}
    published:
      source: Navard et al., the tables of OSUPCVLab/ERDES, cut at three decimals
      differs: The published figures fit 978 clips, and the official test list has 976.
      rows:
        vit: {f1: 0.538, accuracy: 0.896, precision: 0.662, sensitivity: 0.453, specificity: 0.964}
        unetr: {f1: 0.559, accuracy: 0.904, precision: 0.728, sensitivity: 0.453, specificity: 0.974}
        senet: {f1: 0.640, accuracy: 0.915, precision: 0.732, sensitivity: 0.569, specificity: 0.968}
        swinunetr: {f1: 0.526, accuracy: 0.900, precision: 0.720, sensitivity: 0.415, specificity: 0.975}
        vnet: {f1: 0.588, accuracy: 0.906, precision: 0.714, sensitivity: 0.500, specificity: 0.969}
        resnet3d: {f1: 0.728, accuracy: 0.936, precision: 0.846, sensitivity: 0.638, specificity: 0.982}
        unetplusplus: {f1: 0.609, accuracy: 0.916, precision: 0.800, sensitivity: 0.492, specificity: 0.981}
        unet3d: {f1: 0.836, accuracy: 0.959, precision: 0.894, sensitivity: 0.784, specificity: 0.985}
        unetr (top-k 0.7): {f1: 0.567, accuracy: 0.901, precision: 0.684, sensitivity: 0.484, specificity: 0.965}
        vnet (top-k 0.7): {f1: 0.531, accuracy: 0.893, precision: 0.641, sensitivity: 0.453, specificity: 0.961}
        resnet3d (top-k 0.7): {f1: 0.786, accuracy: 0.947, precision: 0.862, sensitivity: 0.723, specificity: 0.982}
        unetplusplus (top-k 0.7): {f1: 0.733, accuracy: 0.934, precision: 0.800, sensitivity: 0.676, specificity: 0.974}
        unet3d (top-k 0.7): {f1: 0.838, accuracy: 0.959, precision: 0.881, sensitivity: 0.800, specificity: 0.983}
        unetr (top-k 0.5): {f1: 0.590, accuracy: 0.897, precision: 0.631, sensitivity: 0.553, specificity: 0.950}
        senet (top-k 0.5): {f1: 0.613, accuracy: 0.911, precision: 0.726, sensitivity: 0.530, specificity: 0.969}
        swinunetr (top-k 0.5): {f1: 0.600, accuracy: 0.904, precision: 0.679, sensitivity: 0.538, specificity: 0.961}
        vnet (top-k 0.5): {f1: 0.561, accuracy: 0.897, precision: 0.653, sensitivity: 0.492, specificity: 0.959}
        resnet3d (top-k 0.5): {f1: 0.708, accuracy: 0.933, precision: 0.849, sensitivity: 0.607, specificity: 0.983}
        unetplusplus (top-k 0.5): {f1: 0.722, accuracy: 0.935, precision: 0.845, sensitivity: 0.630, specificity: 0.982}
        unet3d (top-k 0.5): {f1: 0.818, accuracy: 0.952, precision: 0.838, sensitivity: 0.800, specificity: 0.976}
        unetr (top-k 0.3): {f1: 0.572, accuracy: 0.888, precision: 0.583, sensitivity: 0.561, specificity: 0.938}
        senet (top-k 0.3): {f1: 0.646, accuracy: 0.915, precision: 0.723, sensitivity: 0.584, specificity: 0.965}
        swinunetr (top-k 0.3): {f1: 0.600, accuracy: 0.905, precision: 0.689, sensitivity: 0.530, specificity: 0.963}
        vnet (top-k 0.3): {f1: 0.537, accuracy: 0.897, precision: 0.674, sensitivity: 0.446, specificity: 0.966}
        resnet3d (top-k 0.3): {f1: 0.601, accuracy: 0.916, precision: 0.815, sensitivity: 0.476, specificity: 0.983}
        unetplusplus (top-k 0.3): {f1: 0.774, accuracy: 0.945, precision: 0.866, sensitivity: 0.699, specificity: 0.983}
        unet3d (top-k 0.3): {f1: 0.826, accuracy: 0.955, precision: 0.846, sensitivity: 0.807, specificity: 0.977}
