name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  zips:
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: pip install uv
      - run: uv run python scripts/build_extension.py --output dist
      # The pattern matches nothing, and so fails, if the tag is not the manifest's version.
      - run: gh release create "$GITHUB_REF_NAME" dist/articulens-"${GITHUB_REF_NAME#v}"-*.zip --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
