# A config for the benchmark that $name.yaml defines. Fill in that file and cases.csv, then:
#
#   medpodium check my.yaml
#   medpodium run --configfile my.yaml
#
# A relative path starts at this file. Take the # off the lines that you want.
seed: 0
benchmarks:
  $name:
    definition: $name.yaml
    # subgroups: [site] # columns of cases.csv to rank by again
    tasks:
      diagnosis:
        methods:
          majority: {baseline: majority}
          cnn: {baseline: small_cnn}
          # resnet: {baseline: resnet34, seeds: [0, 1, 2]}
          # new: {baseline: "my_net.py:Net"}
          # With no `split` column, say what a method learnt from: other_data, other_folds or
          # these_cases.
          # mine: {predictions: mine.csv, trained_on: other_data}
      # outline:
      #   methods:
      #     unet: {baseline: unet, encoder: resnet18, recipe: tuned}
