name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    container: nvidia/cuda:13.0.0-devel-ubuntu24.04
    timeout-minutes: 45
    env:
      DEBIAN_FRONTEND: noninteractive
    steps:
      # Without git the checkout would be no repository, and .ci/run needs one.
      - name: Install git and ruff
        run: |
          apt-get update
          apt-get install -y git pipx
          PIPX_BIN_DIR=/usr/local/bin pipx install 'ruff==0.16.*'
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v4
      - run: .ci/run
