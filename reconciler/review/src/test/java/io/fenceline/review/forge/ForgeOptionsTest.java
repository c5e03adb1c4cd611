package io.fenceline.review.forge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.review.forge.ForgeOptions.Location;
import io.fenceline.support.UserException;
import java.net.URI;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ForgeOptionsTest {
  @ParameterizedTest
  @CsvSource({
    "github, https://github.com/ops/plans.git, https://api.github.com, ops/plans",
    "GitHub, git@GitHub.com:ops/plans.js, https://api.github.com, ops/plans.js",
    "github, ssh://git@ssh.github.com:443/ops/plans.git, https://api.github.com, ops/plans",
    "github, https://acme.ghe.com/ops/plans, https://api.acme.ghe.com, ops/plans",
    "github, https://me:p@s/s@example.com:8443/ops/plans/, https://example.com:8443/api/v3, ops/plans",
    "gitlab, git@example.com:a/b/c/plans.git, https://example.com/api/v4, a/b/c/plans",
    "gitlab, ssh://git@example.com:2222/a/plans.git, https://example.com/api/v4, a/plans",
    "gitea, http://[::1]:3000/ops/plans.git, http://[::1]:3000/api/v1, ops/plans",
    "forgejo, https://example.com/git/ops/plans.git, https://example.com/git/api/v1, ops/plans"
  })
  void locatesAProjectByItsCloneUrl(String kind, String cloneUrl, URI apiUrl, String project) {
    assertThat(ForgeOptions.locate(ForgeKind.named(kind), cloneUrl))
        .contains(new Location(apiUrl, project));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "/srv/ops/plans",
        "file:///ops/plans",
        "git://example.com/ops/plans",
        "https://example.com/plans",
        "https://example.com/ops/..",
        "https://[:]/ops/plans",
        "https://example.com/ops/plans?token=1"
      })
  void locatesNothingElse(String cloneUrl) {
    for (ForgeKind kind : ForgeKind.values()) {
      assertThat(ForgeOptions.locate(kind, cloneUrl)).isEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "https://me:hunter2@example.com, ops/plans, API URL",
    "https://example.com?token=hunter2, ops/plans, API URL",
    "example.com/api, ops/plans, API URL",
    "https://example.com, hunter2, OWNER/NAME",
    "https://example.com, ../plans, OWNER/NAME",
    "https://example.com, a/b/c, OWNER/NAME"
  })
  void refusesABadValueWithoutQuotingIt(URI apiUrl, String project, String complaint) {
    assertThatThrownBy(() -> new ForgeOptions(ForgeKind.GITHUB, apiUrl, project, () -> "t", null))
        .isInstanceOf(UserException.class)
        .hasMessageContaining(complaint)
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void showsNoToken() {
    URI apiUrl = URI.create("https://example.com/api/v4/");

    assertThat(new ForgeOptions(ForgeKind.GITLAB, apiUrl, "42", () -> "hunter2", null))
        .hasToString("GitLab project 42 at https://example.com/api/v4");
  }

  @Test
  void knowsTheForgesAndWhereTheyKeepAHead() {
    assertThat(ForgeKind.GITHUB.headRef(7)).isEqualTo("refs/pull/7/head");
    assertThat(ForgeKind.GITLAB.headRef(7)).isEqualTo("refs/merge-requests/7/head");
    assertThatThrownBy(() -> ForgeKind.named("svn")).hasMessageContaining("gitea or forgejo");
  }
}
