name: CI
on: [push, pull_request]
permissions: {contents: read}

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.11"}
      - uses: actions/setup-java@v4
        with: {distribution: temurin, java-version: "17"}
      - run: bash .ci/run
      - name: The compose stack delivers the example feed
        run: |
          docker compose up --detach --build
          for _ in $(seq 60); do
            docker compose exec -T serve unbarb tail --no-follow | grep -q "Fix the build" && exit 0
            sleep 2
          done
          docker compose logs
          exit 1
