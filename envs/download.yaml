channels:
  - conda-forge
dependencies:
  - python=3.12.15
  - pydantic=2.14.1
  - pooch=1.9.0
  - tqdm=4.70.1
  - pip=26.2.1
  - pip:
      - kagglehub==1.0.4
      - synapseclient==4.14.0
