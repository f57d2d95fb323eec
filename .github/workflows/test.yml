name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          # The last is the default.
          python-version: |
            3.11
            3.15
            3.13
      # torch's CUDA libraries and three releases of bpy need more than the runner's free space.
      - run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: .ci/run

  others:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest]
        # Without Blender, with Blender 5, and with Blender 4.5.
        python: ["3.15", "3.13", "3.11"]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: pip install uv
      - run: uv run --python ${{ matrix.python }} pytest
