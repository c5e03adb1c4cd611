package io.fenceline.cli.init;

import io.fenceline.support.TextFile;

/** Each forge's pull-request workflow: the example repository's own file. */
public enum ForgeWorkflow {
  GITHUB(".github/workflows/fenceline.yml"),
  GITLAB(".gitlab-ci.yml"),
  GITEA(".gitea/workflows/fenceline.yml"),
  FORGEJO(".forgejo/workflows/fenceline.yml");

  private final String path;

  ForgeWorkflow(String path) {
    this.path = path;
  }

  /** Where the forge looks for it. */
  public String path() {
    return path;
  }

  String text() {
    return TextFile.bundled("plans-example-repo/" + (this == FORGEJO ? GITEA.path : path));
  }
}
