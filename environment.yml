# All that the Python package needs to be built, used in a notebook and tested. See docs/python.md.
name: weightspace
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - nodejs>=20.19
  - numpy
  - pandas
  - matplotlib-base
  - tqdm
  - ipykernel
  - ipywidgets
  - pip
  - hatchling
  - editables
  - mypy
  - nbclient
  - pytest
  - ruff
