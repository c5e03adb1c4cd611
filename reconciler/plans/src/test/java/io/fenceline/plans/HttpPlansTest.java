package io.fenceline.plans;

import static io.fenceline.plans.TestRepositories.edit;
import static io.fenceline.plans.TestRepositories.only;
import static io.fenceline.plans.TestRepositories.onlyError;
import static io.fenceline.plans.TestRepositories.read;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What validation makes of an http target. */
class HttpPlansTest {
  private static final String FIRST = "url: \"https://fw/one\"";
  private static final String PLAN =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: erp
      initial_owner: dc1
      sites:
        dc1: {targets: [{name: fw, driver: http, with: {url: "https://fw/one"}}]}
        dc2: {targets: [{name: fw, driver: http, with: {url: "https://fw/two"}}]}
      """;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "url: \"http://127.0.0.1:8080\"",
        "url: \"http://[::1]/fw\"",
        "url: \"http://fw\", allow_http: true",
        "url: \"https://fw/two\", args: [other]"
      })
  void thesePass(String settings) {
    only(read(edit(PLAN, FIRST, settings)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          url: "http://fw"                          | allow_http
          url: "http://127.0.0.1.example.com"       | allow_http
          url: "http://localhost", ca: {secret: c}  | for a certificate to be used
          url: "https://me:hunter2@fw"              | no login
          url: "https://fw/a?token=hunter2"         | no login
          url: "https://fw/a/../two"                | dot segment
          url: "https://fw//two"                    | dot segment
          url: "https://fw/a\\n"                    | no login
          url: "https://fw:99999"                   | valid host and port
          url: "https://fw", token: hunter2         | must refer to a secret
          url: "https://fw", client_key: {secret: k} | must be given together
          url: "HTTPS://FW.:443/two/"               | the same device
          """)
  void theseAreRefused(String settings, String cause) {
    assertThat(onlyError(read(edit(PLAN, FIRST, settings))))
        .contains(cause)
        .doesNotContain("hunter2");
  }
}
