package io.fenceline.plans;

import static io.fenceline.plans.TestRepositories.edit;
import static io.fenceline.plans.TestRepositories.only;
import static io.fenceline.plans.TestRepositories.onlyError;
import static io.fenceline.plans.TestRepositories.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.plan.ClientRoute;
import io.fenceline.model.plan.Endpoint;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.SecretUse;
import io.fenceline.model.plan.Site;
import io.fenceline.plans.document.PlanRenderer;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A plan's routes, and its sites' endpoints. */
class RoutePlansTest {
  private static final String POOL =
      "{name: pool, driver: pgbouncer, node: app1, with: {user: admin, password: {secret: pool}, database: erp, file: /etc/erp.ini}}";

  private static final String PLAN =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: erp
      initial_owner: a
      sites:
        a: {targets: [{name: db, driver: postgres, with: {data_dir: /srv/erp, host: 192.0.2.11, port: 5433}}]}
        b: {endpoint: "[2001:db8::2]:6000", targets: [{name: db, driver: postgres, with: {data_dir: /srv/erp}}]}
      routes:
        - %s
      """
          .formatted(POOL);

  @Test
  void aRouteHasDefaultsAndAnEndpointDefaultsToTheDatabase() {
    Plan plan = only(read(PLAN));

    ClientRoute route = plan.routes().get(0);
    assertThat(route.driver()).isEqualTo("pgbouncer");
    assertThat(route.canHold()).isTrue();
    assertThat(route.target().timeout()).hasSeconds(5);
    assertThat(route.holdLimit()).hasSeconds(30);
    assertThat(plan.sites().values())
        .extracting(Site::endpoint)
        .containsExactly(new Endpoint("192.0.2.11", 5433), new Endpoint("2001:db8::2", 6000));
    assertThat(only(read(PlanRenderer.yaml(List.of(plan))))).isEqualTo(plan);
  }

  @Test
  void aRoutesSecretIsBoundToItsNodeAndDestination() {
    Set<SecretUse> bound = SecretUse.in(only(read(PLAN)));

    assertThat(bound).extracting(SecretUse::secret).containsExactly("pool");
    assertThat(SecretUse.in(only(read(edit(PLAN, "app1", "app2")))))
        .doesNotContainAnyElementsOf(bound);
    assertThat(SecretUse.in(only(read(edit(PLAN, "user:", "host: 203.0.113.9, user:")))))
        .doesNotContainAnyElementsOf(bound);
  }

  @Test
  void aTemplatesRoutesAreMergedByName() {
    String template =
        "--- {apiVersion: fenceline/v1, kind: PlanTemplate, name: pooled, routes: [%s]}\n"
            .formatted(POOL.replace("database: erp, ", ""));
    String plan = edit(PLAN, POOL, "{name: pool, with: {database: erp}}") + "extends: pooled\n";

    assertThat(only(read(plan + template))).isEqualTo(only(read(PLAN)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          driver: pgbouncer  | driver: pgbouncr                 | did you mean "pgbouncer"
          driver: pgbouncer  | driver: postgres                 | no driver is named "postgres" for routes
          driver: pgbouncer, | ''                               | this route has no driver
          node: app1,        | ''                               | acts on the host that runs it
          node: app1,        | node: app1, hold_seconds: 4,     | raise hold_seconds above timeout_seconds
          database: erp,     | ''                               | database
          host: 192.0.2.11,  | ''                               | needs to know where clients reach a
          [2001:db8::2]:6000 | 192.0.2.11:5433                  | is also the endpoint of a
          ]:6000             | ]:70000                          | 70000 is not a port
          ]:6000             | ]                                | HOST:PORT
          driver: postgres   | driver: pgbouncer                | move this under the plan's "routes"
          """)
  void aMistakeIsNamedWithItsPlace(String right, String wrong, String message) {
    assertThat(onlyError(read(edit(PLAN, right, wrong))))
        .startsWith("plans/p.yaml:")
        .contains(message);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"exec, with: {command: notify}", "http, with: {url: 'https://example.com/moved'}"})
  void plansMayShareAHookButOnePlanMayNotHaveItTwice(String hook) {
    String plan = edit(PLAN, POOL, "{name: hook, driver: " + hook + "}");

    assertThat(read(plan + "---\n" + plan.replace("erp", "crm")).plans()).hasSize(2);
    assertThat(onlyError(read(plan + "  - {name: again, driver: " + hook + "}\n")))
        .contains("the route hook of plan erp already controls the same thing");
  }

  @Test
  void aDnsRouteNeedsOnePortAndFullHostNames() {
    String twoPorts =
        edit(
            PLAN,
            POOL,
            "{name: record, driver: dns, with: {server: 192.0.2.53, zone: example.com, name: db.example.com, key_name: k, key: {secret: k}}}");
    String onePort = edit(twoPorts, "6000", "5433");

    assertThat(only(read(onePort)).routes()).hasSize(1);
    assertThat(onlyError(read(twoPorts))).contains("have the ports [5433, 6000]");
    assertThat(onlyError(read(edit(onePort, "192.0.2.11", "db1"))))
        .contains("short host name \"db1\"");
  }

  @Test
  void twoRoutesMayNotShareANameOrADevice() {
    assertThat(onlyError(read(PLAN + "  - " + POOL + "\n")))
        .contains("already has a route of this name, on line 9");
    assertThat(
            onlyError(
                read(
                    PLAN
                        + "---\n"
                        + PLAN.replace("name: erp", "name: crm").replace("/srv/erp", "/srv/crm"))))
        .contains("the route pool of plan erp already controls the same thing");
  }
}
