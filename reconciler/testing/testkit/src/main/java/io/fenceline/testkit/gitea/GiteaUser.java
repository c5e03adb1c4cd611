package io.fenceline.testkit.gitea;

/** An account, and a token of its own with every scope. The token is also its Git password. */
public record GiteaUser(String name, String token) {
  @Override
  public String toString() {
    return name;
  }
}
