package io.fenceline.plans.document;

import io.fenceline.driver.Ability;
import io.fenceline.driver.DrillCheck;
import io.fenceline.driver.Place;
import io.fenceline.model.plan.DrillPolicy;
import io.fenceline.model.plan.Objectives;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Target;
import io.fenceline.plans.schema.YamlField;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import tools.jackson.databind.node.ObjectNode;

/**
 * Reads a plan's {@code drill} and {@code objectives}, and checks that its sites can be drilled.
 */
final class DrillRules {
  private static final long MILLIS_PER_DAY = 86_400_000;

  private DrillRules() {}

  static DrillPolicy read(YamlField drill) {
    List<YamlField> checks = drill.get("checks").items();
    return new DrillPolicy(
        drill
            .get("every_days")
            .number()
            .map(days -> Duration.ofMillis(Math.round(days.doubleValue() * MILLIS_PER_DAY)))
            .orElse(null),
        drill.get("timeout_seconds").seconds().orElse(DrillPolicy.DEFAULT.copyTimeout()),
        IntStream.range(0, checks.size())
            .mapToObj(index -> readCheck(checks.get(index), index))
            .toList());
  }

  static Objectives objectives(YamlField field) {
    return new Objectives(
        field.get("rto_seconds").seconds().orElse(null),
        field.get("rpo_seconds").seconds().orElse(null));
  }

  /** Writes the two sections as a plan has them, unless they are left at their defaults. */
  static void render(Plan plan, ObjectNode document) {
    DrillPolicy policy = plan.drill();
    if (!policy.equals(DrillPolicy.DEFAULT)) {
      ObjectNode drill = document.putObject("drill");
      Optional.ofNullable(policy.every()).ifPresent(every -> drill.put("every_days", days(every)));
      drill.put("timeout_seconds", PlanRenderer.seconds(policy.copyTimeout()));
      policy
          .checks()
          .forEach(check -> renderCheck(check, drill.withArrayProperty("checks").addObject()));
    }
    Optional.ofNullable(plan.objectives().rto())
        .ifPresent(
            rto ->
                document
                    .withObjectProperty("objectives")
                    .put("rto_seconds", PlanRenderer.seconds(rto)));
    Optional.ofNullable(plan.objectives().rpo())
        .ifPresent(
            rpo ->
                document
                    .withObjectProperty("objectives")
                    .put("rpo_seconds", PlanRenderer.seconds(rpo)));
  }

  static void check(YamlField plan, List<ParsedSite> sites) {
    YamlField drill = plan.get("drill");
    List<Target> workloads =
        sites.stream()
            .flatMap(site -> site.site().workloads(Ability.DRILL).stream())
            .filter(target -> target.runOn() == Place.SITE)
            .toList();
    boolean sitesAreKnown = !sites.isEmpty() && sites.stream().allMatch(ParsedSite::hasAllTargets);
    if (drill.isPresent() && sitesAreKnown && workloads.isEmpty()) {
      drill.reportAtKey(
          "no site can be drilled; that needs a required workload that the site's own node runs, and whose driver supports drills. See the driver's reference, or remove drill");
    }
    Set<String> names = new HashSet<>();
    List<YamlField> checks = drill.get("checks").items();
    for (int index = 0; index < checks.size(); index++) {
      YamlField check = checks.get(index);
      if (check.isValid()) {
        checkForm(check, workloads);
        String name = readCheck(check, index).name();
        if (!names.add(name)) {
          check.report("two checks are named %s; give each its own name".formatted(name));
        }
      }
    }
  }

  private static void checkForm(YamlField check, List<Target> workloads) {
    boolean isSql = check.get("sql").isPresent();
    String misplaced = isSql ? "args" : "expect";
    if (isSql == check.get("command").isPresent()) {
      check.report("a check has either \"sql\" with \"expect\", or \"command\"");
    } else if (isSql && !check.get("expect").isPresent()) {
      check.report(
          "this check lacks \"expect\"; give the one value that the query must return, as in \"expect: true\"");
    } else if (check.get(misplaced).isPresent()) {
      check
          .get(misplaced)
          .reportAtKey(
              "%s cannot be used with %s; remove it"
                  .formatted(misplaced, isSql ? "sql" : "command"));
    } else if (isSql || check.get("database").isPresent()) {
      workloads.stream()
          .filter(workload -> !workload.can(Ability.DRILL_SQL))
          .findFirst()
          .ifPresent(
              workload ->
                  check
                      .get(isSql ? "sql" : "database")
                      .reportAtKey(
                          (isSql
                                  ? "the %s driver cannot run SQL; use a check with \"command\""
                                  : "the %s driver has no databases to choose from; remove database")
                              .formatted(workload.driver())));
    }
  }

  private static DrillCheck readCheck(YamlField check, int index) {
    YamlField expect = check.get("expect");
    return new DrillCheck(
        check.get("name").text().orElse(Integer.toString(index + 1)),
        check.get("sql").text().orElse(null),
        expect
            .text()
            .or(() -> expect.flag().map(Object::toString))
            .or(
                () ->
                    expect
                        .number()
                        .map(number -> new BigDecimal(number.toString()).toPlainString()))
            .orElse(null),
        check.get("command").text().orElse(null),
        check.get("args").items().stream().flatMap(argument -> argument.text().stream()).toList(),
        check.get("timeout_seconds").seconds().orElse(DrillPolicy.DEFAULT_CHECK_TIMEOUT),
        check.get("database").text().orElse(null));
  }

  private static void renderCheck(DrillCheck check, ObjectNode into) {
    into.put("name", check.name());
    Optional.ofNullable(check.database()).ifPresent(database -> into.put("database", database));
    if (check.sql() != null) {
      into.put("sql", check.sql()).put("expect", check.expect());
    } else {
      check.args().forEach(into.put("command", check.command()).putArray("args")::add);
    }
    into.put("timeout_seconds", PlanRenderer.seconds(check.timeout()));
  }

  /** Nine decimals are enough to read back the same number of milliseconds. */
  private static BigDecimal days(Duration every) {
    BigDecimal days =
        BigDecimal.valueOf(every.toMillis())
            .divide(BigDecimal.valueOf(MILLIS_PER_DAY), 9, RoundingMode.HALF_UP)
            .stripTrailingZeros();
    return days.setScale(Math.max(0, days.scale()));
  }
}
