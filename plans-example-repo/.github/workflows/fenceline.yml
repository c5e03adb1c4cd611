# Comments on each pull request with what merging it would do.
#
# Variables: FENCELINE_JAR_URL and FENCELINE_JAR_SHA256. For live state, also the variable
# FENCELINE_SERVER and the secret FENCELINE_TOKEN, a viewer's token.
name: fenceline

# GitHub blocks pull_request_target in public repositories by default. Under this event a fork's
# pull request has no secrets and a read-only token, so its review is in the job's log.
on:
  pull_request:
    types: [opened, reopened, synchronize, edited]

permissions:
  contents: read
  pull-requests: write
  statuses: write

concurrency:
  group: fenceline-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  diff:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
      - name: Dry run
        shell: bash
        env:
          PULL_REQUEST: ${{ github.event.pull_request.number }}
          FROM_FORK: ${{ github.event.pull_request.head.repo.full_name != github.repository }}
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          FENCELINE_JAR_URL: ${{ vars.FENCELINE_JAR_URL }}
          FENCELINE_JAR_SHA256: ${{ vars.FENCELINE_JAR_SHA256 }}
          # A fork's author is not shown the state of production.
          FENCELINE_SERVER: ${{ github.event.pull_request.head.repo.full_name == github.repository && vars.FENCELINE_SERVER || '' }}
          FENCELINE_TOKEN: ${{ github.event.pull_request.head.repo.full_name == github.repository && secrets.FENCELINE_TOKEN || '' }}
        run: |
          git fetch --no-tags --no-recurse-submodules origin "+refs/pull/$PULL_REQUEST/head:refs/fenceline/head"
          # Outside the clone, so that no file of the repository can stand in for it.
          jar="$(mktemp -d)/fenceline.jar"
          curl --fail --silent --show-error --location --retry 3 --output "$jar" "${FENCELINE_JAR_URL:?set this CI variable}"
          echo "${FENCELINE_JAR_SHA256:?set this CI variable}  $jar" | sha256sum --check --strict
          # Status 1 means "the plans differ", but java also gives it when it cannot start.
          java -jar "$jar" --version
          if [ "$FROM_FORK" = true ]; then
            java -jar "$jar" diff --base "refs/remotes/origin/$GITHUB_BASE_REF" --head refs/fenceline/head || [ $? -eq 1 ]
          else
            java -jar "$jar" diff --comment || [ $? -eq 1 ]
          fi
