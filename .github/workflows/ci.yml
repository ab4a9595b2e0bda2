name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.100 --profile minimal --component rustfmt,clippy && rustup default 1.100
      - uses: Swatinem/rust-cache@v2
      - run: .ci/run
      - run: scripts/run
