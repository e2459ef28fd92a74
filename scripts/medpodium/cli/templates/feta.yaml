# A config for FeTA, fetal brain MRI. As it stands it runs on made-up data:
#
#   medpodium check my.yaml
#   medpodium run --configfile my.yaml
#
# A relative path starts at this file. Take the # off the lines that you want.
seed: 0
benchmarks:
  feta:
    data: demo # or a folder, an archive, or `download` with SYNAPSE_AUTH_TOKEN set
    # test: private_test # an organiser's test set. Without one, all cases are cross-validated
    subgroups: [Pathology] # columns of participants.tsv to rank by again
    tasks:
      segmentation:
        # submissions: {path: teams, trained_on: other_data} # each entry is one team
        # protocol: paper # in place of the challenge page's ranking
        methods:
          # A folder or zip with one label map a case. With no test set, say what it learnt from:
          # other_data, other_folds or these_cases.
          mine: {predictions: "demo:careful", trained_on: other_data}
          # unet: {baseline: unet3d}
          # tool: {command: "./segment {t2w_image} {output_seg}", trained_on: other_data}
      biometry:
        methods:
          age_line: {baseline: line}
          volumes: {baseline: regression, from: segmentation/mine}
          # A table of case, LCC, HV, bBIP, sBIP and TCD, or a folder of _biom.csv files.
          # lengths: {predictions: lengths.csv, trained_on: other_data}
