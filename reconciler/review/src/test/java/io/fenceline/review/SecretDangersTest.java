package io.fenceline.review;

import static io.fenceline.review.DangersTest.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.SecretUse;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which edits of the built-in drivers' settings send a secret somewhere new. */
class SecretDangersTest {
  private static final String PLAN =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: erp
      initial_owner: dc1
      sites:
        dc1:
          node: one
          probe: {postgres: {host: probed.example, user: watcher, password: {secret: probe}}}
          targets:
            - name: db
              driver: postgres
              timeout_seconds: 20
              with: {data_dir: /one, host: one.example, password: {secret: super}, replication_password: {secret: repl}}
            - name: host
              driver: redfish
              level: 3
              with: {url: "https://bmc.example", username: fence, password: {secret: bmc}, ca: {secret: authority}, connect_seconds: 2}
            - {name: dog, role: deadman, driver: exec, with: {command: dog, args: [near], expires_seconds: 30, secrets: {API_TOKEN: {secret: dog}}}}
        dc2:
          targets:
            - {name: db, driver: postgres, with: {data_dir: /two, host: two.example, port: 5432}}
            - {name: dog, role: deadman, driver: exec, with: {command: other, expires_seconds: 30}}
      fencing: {self_fence: {enabled: true}}
      """;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          timeout_seconds: 20       | timeout_seconds: 9                   |
          level: 3                  | level: 4                             |
          connect_seconds: 2        | connect_seconds: 4                   |
          username: fence           | username: admin                      |
          user: watcher             | user: reader                         |
          expires_seconds: 30       | expires_seconds: 40                  |
          data_dir: /two            | data_dir: /three                     |
          bmc.example               | other.example                        | bmc
          ca: {secret: authority}   | ca: {secret: other}                  | bmc other
          ca: {secret: authority},  | ''                                   | bmc
          level: 3                  | run_on: site                         | bmc
          password: {secret: bmc}   | password: {secret: super}            | super
          probed.example            | other.example                        | probe
          command: dog              | command: cat                         | dog
          [near]                    | [far]                                | dog
          API_TOKEN                 | DB_PASSWORD                          | dog
          two.example               | other.example                        | repl super
          port: 5432                | port: 5433                           | repl super
          node: one                 | node: other                          | dog repl super
          """)
  void anEditSendsTheseSecretsSomewhereNew(String from, String to, String secrets)
      throws IOException {
    Plan before = read(PLAN);
    Plan after = read(PLAN.replace(from, to));
    List<String> expected = secrets == null ? List.of() : List.of(secrets.split(" ", -1));

    assertThat(after).isNotEqualTo(before);
    assertThat(PlanDangers.between(before, after))
        .filteredOn(danger -> danger.code() == Danger.Code.SENDS_SECRET)
        .extracting(danger -> danger.message().replaceAll(".* the secret (\\S+) .*", "$1"))
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void aSiteWithItsSecretsWithheldSendsNoneAndReceivesNone() throws IOException {
    Plan plan = read(PLAN);
    Site dc1 = plan.site(new SiteName("dc1"));
    Site dc2 = plan.site(new SiteName("dc2"));

    assertThat(SecretUse.in(plan.withSite(SecretUse.stripSecrets(dc1)))).isEmpty();
    assertThat(SecretUse.in(plan).toString()).contains("two.example");
    assertThat(SecretUse.in(plan.withSite(SecretUse.stripSecrets(dc2))).toString())
        .doesNotContain("two.example");
  }
}
