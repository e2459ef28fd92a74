channels:
  - conda-forge
dependencies:
  - python=3.12.15
  - numpy=2.5.4
  - pandas=3.0.6
  - pydantic=2.14.1
  - scipy=1.18.1
  - jinja2=3.1.6
