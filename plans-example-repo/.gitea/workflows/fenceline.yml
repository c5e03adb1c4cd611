# Comments on each pull request with what merging it would do.
#
# Variables: FENCELINE_JAR_URL and FENCELINE_JAR_SHA256. For live state, also the variable
# FENCELINE_SERVER and the secret FENCELINE_TOKEN, a viewer's token.
# The secret FENCELINE_FORGE_TOKEN, if set, replaces the job's token, which may be read-only for a fork.
# Forgejo reads this file too, unless there is a .forgejo/workflows: then move it there.
name: fenceline

# This event gives a fork's pull request this repository's secrets. That is safe only while nothing
# from the pull request is checked out or run: its commits are fetched, and read as data.
on:
  pull_request_target:
    types: [opened, reopened, synchronize, edited]

permissions:
  contents: write # Gitea has no narrower permission for commit statuses.
  issues: write
  pull-requests: write

concurrency:
  group: fenceline-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  diff:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      - name: Dry run
        shell: bash
        env:
          PULL_REQUEST: ${{ github.event.pull_request.number }}
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          FENCELINE_FORGE_TOKEN: ${{ secrets.FENCELINE_FORGE_TOKEN }}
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
          java -jar "$jar" diff --comment || [ $? -eq 1 ]
