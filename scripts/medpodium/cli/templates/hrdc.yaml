# A config for HRDC, hypertension in fundus photographs. As it stands it runs on made-up data:
#
#   medpodium check my.yaml
#   medpodium run --configfile my.yaml
#
# A relative path starts at this file. Take the # off the lines that you want.
seed: 0
benchmarks:
  hrdc:
    data: demo # or the challenge's archive, or a folder
    # test: private_test # an organiser's test set. Without one, all cases are cross-validated
    tasks:
      retinopathy: # the other task is hypertension
        # submissions: {path: teams, trained_on: other_data} # each entry is one team
        methods:
          majority: {baseline: majority}
          # A table of `case` and `probability`. With no test set, say what it learnt from:
          # other_data, other_folds or these_cases.
          mine: {predictions: "demo:careful", trained_on: other_data}
          # A folder or zip with model.py, as the challenge took them.
          # entry: {python: entry.zip, trained_on: other_data}
          # The winners' networks.
          # resnet: {baseline: resnet34}
          # convnext: {baseline: convnext}
          # probe: {baseline: flair, frozen: true}
