name: Book

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions: {}

# Runs of one branch take turns, so that an older site never replaces a newer one.
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    # This image has the make, Chrome and Firefox that the tests need.
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: read
    env:
      CHROMIUM: /usr/bin/google-chrome
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: pyproject.toml
      - uses: actions/setup-node@v6
        with:
          node-version-file: .node-version
      # The site shows the stored outputs, and the tests run the chapters to confirm them.
      - run: make --keep-going lint site test
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  # The library alone. The chapters' stored outputs are those of one platform.
  library:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: pyproject.toml
      - run: python -m pip install -r requirements.txt
      - run: python -m pytest tests --ignore tests/book --ignore tests/assignments

  # Only the jobs below may write, and they run none of the repository's code.
  deploy:
    if: github.event_name != 'pull_request' && github.ref == 'refs/heads/main'
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5

  # Colab opens notebooks only from GitHub, so the site's plain copies get a branch of their own.
  colab:
    if: github.event_name != 'pull_request' && github.ref == 'refs/heads/main'
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: github-pages
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tar -xf artifact.tar ./notebooks
          cd notebooks
          git init -b colab
          git add .
          git -c user.name=github-actions \
            -c 'user.email=41898282+github-actions[bot]@users.noreply.github.com' \
            commit -m "Notebooks of $GITHUB_SHA"
          gh auth setup-git
          git push --force "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" colab
