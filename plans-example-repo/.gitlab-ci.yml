# Comments on each merge request with what merging it would do.
#
# CI/CD variables, none of them protected: FENCELINE_JAR_URL, FENCELINE_JAR_SHA256 and, masked,
# FENCELINE_FORGE_TOKEN, a project access token with the api scope and the Developer role.
# For live state, also FENCELINE_SERVER and, masked, FENCELINE_TOKEN, a viewer's token.
#
# GitLab takes this file from the merge request. Before you run a fork's pipeline in this project,
# check that it leaves the file alone: it would see those variables.
fenceline:
  image: maven:3-eclipse-temurin-17 # For Java 17, git and curl.
  rules:
    # A pipeline that runs in a fork has none of the variables.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
  resource_group: fenceline-$CI_MERGE_REQUEST_IID
  interruptible: true
  timeout: 10 minutes
  variables:
    GIT_STRATEGY: clone
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: none
    GIT_LFS_SKIP_SMUDGE: "1"
  script:
    - |
      git -c safe.directory="$PWD" fetch --no-tags --no-recurse-submodules origin \
        "+refs/heads/*:refs/remotes/origin/*" "+refs/merge-requests/$CI_MERGE_REQUEST_IID/head:refs/fenceline/head"
      # Outside the clone, so that no file of the repository can stand in for it.
      jar="$(mktemp -d)/fenceline.jar"
      curl --fail --silent --show-error --location --retry 3 --output "$jar" "${FENCELINE_JAR_URL:?set this CI variable}"
      echo "${FENCELINE_JAR_SHA256:?set this CI variable}  $jar" | sha256sum --check --strict
      # Status 1 means "the plans differ", but java also gives it when it cannot start.
      java -jar "$jar" --version
      java -jar "$jar" diff --comment || [ $? -eq 1 ]
