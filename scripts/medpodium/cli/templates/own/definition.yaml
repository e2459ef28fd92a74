# The benchmark. cases.csv has one row a case, with these columns:
#
#   case       a unique name
#   image      the image's path, from the table's folder
#   diagnosis  the truth: each task names its column
#   patient    optional: one patient's cases stay on one side of every split
#   split      optional: train, val or test. Without it, all cases are cross-validated
title: $name
cases: cases.csv
modality: photo # or xray, fundus, ultrasound (clips) or volume
tasks:
  diagnosis:
    kind: classification
    truth: diagnosis
    classes: [healthy, ill] # of two, the second is the positive one
    rank_by: f1
  # outline:
  #   kind: segmentation
  #   truth: mask # a column of paths
  #   labels: {1: lesion}
  #   rank_by: dice
  # size:
  #   kind: measurement
  #   truth: [length, width] # a column each
