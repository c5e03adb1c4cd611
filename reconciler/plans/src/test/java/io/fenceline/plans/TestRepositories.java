package io.fenceline.plans;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.plans.files.SourceFile;
import io.fenceline.plans.files.SourceTree;
import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.support.TextFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Repositories held in memory, read with the installed drivers. */
public final class TestRepositories {
  public static final String PLAN =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: erp
      initial_owner: dc1
      sites:
        dc1:
          networks: [192.0.2.0/25]
          replicas: [192.0.2.11]
          targets:
            - {name: db, driver: postgres, with: {data_dir: /srv/one, port: 5432}}
            - name: host
              driver: redfish
              with: {url: "https://bmc1.example.com", username: fence, password: {secret: bmc}}
            - {name: edge, role: shield, policy: edge}
        dc2:
          networks: [198.51.100.0/25]
          replicas: [198.51.100.11]
          targets:
            - {name: app, driver: exec, with: {command: app, args: [two]}}
            - {name: gate, role: shield, policy: builtin/postgres-exec}
      """;

  public static final String POLICY =
      """
      apiVersion: fenceline/v1
      kind: ShieldPolicy
      name: edge
      driver: exec
      with: {command: edge, args: [all]}
      ports: [5432]
      """;

  /** A policy and a plan with every field of the format, and every driver. */
  static final String EVERY_FIELD =
      """
      apiVersion: fenceline/v1
      kind: ShieldPolicy
      name: gate
      description: All of it.
      driver: nftables
      with: {hook: both, destinations: [192.0.2.9]}
      mode: always
      ports: [5432]
      allow: [{description: backups, from: [203.0.113.4], ports: [5432]}]
      ---
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: full
      description: All of it.
      labels: {team: finance}
      initial_owner: east
      shared_storage: false
      retired: false
      enforcement: enforce
      sites:
        east:
          node: n1
          networks: [192.0.2.0/25, "2001:db8:1::/48"]
          replicas: [192.0.2.11]
          lease_gated: true
          probe: {postgres: {host: 192.0.2.11, port: 5432, user: probe, password: {secret: probe}}}
          targets:
            - name: db
              role: fence
              driver: postgres
              with: {data_dir: /srv/full, host: 192.0.2.11, fast_stop_seconds: 2.5}
              layer: workload
              level: 1
              required: true
              run_on: site
              unfence_on: site
              timeout_seconds: 30
            - name: host
              driver: redfish
              with:
                url: https://bmc1.example.com
                username: fence
                password: {secret: bmc}
            - {name: dog, role: deadman, driver: watchdog, with: {device: watchdog0, expires_seconds: 30}}
            - {name: edge, role: shield, policy: gate, with: {hook: input}, mode: unproven}
        west:
          networks: [198.51.100.0/25]
          probe: {http: "http://198.51.100.11/health"}
          targets:
            - {name: app, driver: exec, with: {command: app, args: [a], secrets: {API_TOKEN: {secret: api}}}}
            - {name: token, driver: sql-token, with: {host: db.example.com, database: d, user: u}}
            - name: dog
              role: deadman
              driver: ipmi
              with: {host: bmc2.example.com, username: f, password: {secret: bmc}, expires_seconds: 30}
            - {name: edge, role: shield, policy: builtin/tcp, ports: [80], allow: [{from: [192.0.2.7]}]}
      fencing:
        recheck_seconds: 30
        retry_seconds: 0.5
        backoff_seconds: 30
        on_drift: fence
        self_fence: {enabled: true, after_seconds: 30, backs_failover: true}
      failover: {automatic: true, detect_seconds: 3, cooldown_seconds: 0, max_lag_bytes: 0, max_loss_seconds: 12}
      move: {to: west, from_generation: 3, attempt: 2}
      """;

  public static final DriverCatalog DRIVERS = DriverCatalog.installed();
  private static final PlanReader READER = new PlanReader(DRIVERS);

  private TestRepositories() {}

  /** A plan with the fewest fields, whose devices no other plan has. */
  public static String small(String name) {
    return """
        apiVersion: fenceline/v1
        kind: AvailabilityPlan
        name: NAME
        initial_owner: a
        sites:
          a: {targets: [{name: app, driver: exec, with: {command: app, args: ["NAME"]}}]}
          b: {targets: [{name: app, driver: exec, with: {command: app, args: ["NAME"]}}]}
        """
        .replace("NAME", name);
  }

  /** The plans, templates and policies that come with the product, one document each. */
  static List<String> shipped() {
    return Stream.of(
            "plans-example-repo/plans/erp-db.yaml",
            "plans-example-repo/plans/ledger-db.yaml",
            "plans-example-repo/policies/postgres-edge.yaml",
            "starter/plan.yaml",
            "policies/mysql.yaml",
            "policies/postgres.yaml",
            "policies/postgres-exec.yaml",
            "policies/tcp.yaml",
            "plans-example-repo/plans/shop/template.yaml",
            "plans-example-repo/plans/shop/orders-db.yaml")
        .map(path -> TextFile.bundled(path).replace("@PLAN@", "starter"))
        .toList();
  }

  /** The example's estate in one file: Devices, a template, and plans with dependencies. */
  public static String estate() {
    return Stream.of("hosts", "template", "accounts-db", "catalog-db", "orders-db")
        .map(name -> TextFile.bundled("plans-example-repo/plans/shop/" + name + ".yaml"))
        .collect(Collectors.joining("---\n"));
  }

  public static String edit(String text, String from, String to) {
    assertThat(text).contains(from);
    return text.replaceFirst(Pattern.quote(from), Matcher.quoteReplacement(to));
  }

  static SourceTree tree(Map<String, String> files) {
    SourceTree tree = new SourceTree();
    files.forEach((path, text) -> tree.add(file(path, text.getBytes(UTF_8))));
    return tree;
  }

  static SourceFile file(String path, byte[] bytes) {
    return new SourceFile(path, bytes.length, null, () -> bytes);
  }

  static ReadResult read(SourceTree tree, Plan... stored) {
    try {
      return READER.read(tree, List.of(stored));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static ReadResult read(String plan, String policy) {
    return read(tree(Map.of("plans/p.yaml", plan, "policies/e.yaml", policy)));
  }

  static ReadResult read(String plan) {
    return read(plan, POLICY);
  }

  static ReadResult read(byte[] plan) {
    SourceTree tree = tree(Map.of("policies/e.yaml", POLICY));
    tree.add(file("plans/p.yaml", plan));
    return read(tree);
  }

  static Plan only(ReadResult result) {
    assertThat(result.errors()).isEmpty();
    assertThat(result.plans()).hasSize(1);
    return result.plans().get(0);
  }

  static String onlyError(ReadResult result) {
    assertThat(result.errors()).hasSize(1);
    assertThat(result.plans()).isEmpty();
    return result.errors().get(0);
  }

  static Target target(Plan plan, String site, String name) {
    return plan.site(new SiteName(site)).target(new TargetName(name)).orElseThrow();
  }
}
