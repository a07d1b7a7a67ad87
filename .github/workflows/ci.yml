name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Keep the models between runs
        uses: actions/cache@v4
        with:
          path: |
            ~/.cache/huggingface/hub
            ~/.cache/vfss_ros
          key: models-${{ hashFiles('vfss_ros/networks/*.py', 'vfss_ros/data/*.safetensors', 'vfss_ros/engines/*.py', 'vfss_ros/profiles.py') }}
          restore-keys: models-
      - name: Let the tests make network namespaces, which Ubuntu keeps for root
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
