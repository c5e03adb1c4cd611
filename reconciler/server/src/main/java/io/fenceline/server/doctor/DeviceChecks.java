package io.fenceline.server.doctor;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.fenceline.driver.Transience;
import io.fenceline.engine.api.DiagnosisResults.Row;
import io.fenceline.engine.port.Diagnosis;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.server.doctor.DoctorFinding.Code;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The doctor's checks of devices: whether each node can read the targets that it may have to fence,
 * and whether each site has a fence level that can be durable.
 */
final class DeviceChecks {
  private DeviceChecks() {}

  static List<DoctorFinding> check(List<Row> rows) {
    List<DoctorFinding> found = new ArrayList<>();
    Map<List<Object>, List<Row>> bySite =
        rows.stream()
            .collect(
                groupingBy(
                    row -> List.of(row.plan().name(), row.site().name()),
                    LinkedHashMap::new,
                    toList()));
    for (List<Row> site : bySite.values()) {
      PlanName plan = site.get(0).plan().name();
      Stream.concat(site.stream().flatMap(row -> obstacles(row, site)), transience(site).stream())
          .forEach(finding -> found.add(finding.forPlan(plan)));
    }
    return found;
  }

  private static Stream<DoctorFinding> obstacles(Row row, List<Row> site) {
    Diagnosis diagnosis = row.diagnosis();
    return diagnosis == null
        ? Stream.empty()
        : diagnosis.details().stream()
            .flatMap(detail -> obstacle(row, diagnosis.kind(), detail, site).stream());
  }

  private static Optional<DoctorFinding> obstacle(
      Row row, Diagnosis.Kind kind, String detail, List<Row> site) {
    String node = "node " + row.node();
    return Optional.ofNullable(
        switch (kind) {
          case WORKS -> null;
          case UNTRIED ->
              DoctorFinding.note(
                  Code.SWITCH_UNTRIED,
                  "the dead-man switch " + name(row) + " was not tested: " + detail,
                  "with self-fencing on, fenceline status PLAN shows whether the owner's is armed; test the others in a drill");
          case NO_DRIVER ->
              failing(
                  row,
                  Code.DRIVER_MISSING,
                  node + " has no driver named " + detail,
                  "put its jar in that node's --plugin-dir, and restart the node");
          case NO_SECRET ->
              failing(
                  row,
                  Code.SECRET_MISSING,
                  "on " + node + ", " + detail,
                  "write the secret to a file of that name in its --secrets-dir, which the node's user can read");
          case NO_PROGRAM ->
              failing(
                  row,
                  Code.PROGRAM_MISSING,
                  "on " + node + ", " + detail,
                  "install the program on that node's host, where the node's user can run it");
          case SILENT ->
              unreadable(
                  row,
                  Code.DEVICE_SILENT,
                  node + " gets no answer from " + name(row) + ": " + detail,
                  site);
          case FAILING ->
              unreadable(
                  row,
                  Code.DEVICE_FAILING,
                  node + " cannot read " + name(row) + ": " + detail,
                  site);
        });
  }

  private static DoctorFinding unreadable(Row row, Code code, String message, List<Row> site) {
    String fix =
        site.stream()
            .filter(other -> other.target().equals(row.target()))
            .filter(
                other ->
                    other.diagnosis() != null && other.diagnosis().kind() == Diagnosis.Kind.WORKS)
            .findFirst()
            .map(
                able ->
                    (code == Code.DEVICE_SILENT
                            ? "open the route and the firewalls from node %s to it; node %s gets through"
                            : "compare the secrets, programs and privileges of node %s with those of node %s, which can")
                        .formatted(row.node(), able.node()))
            .orElse(
                code == Code.DEVICE_SILENT
                    ? "check that it is running and that the plan has its address, then check the route and the firewalls to it"
                    : "fix the error that it reports, or correct the target's settings or secrets");
    return row.target().role() == Target.Role.PROBE
        ? DoctorFinding.warning(Code.PROBE_FAILING, message, fix)
        : failing(row, code, message, fix);
  }

  private static DoctorFinding failing(Row row, Code code, String message, String fix) {
    return row.target().required()
        ? DoctorFinding.error(code, message, fix)
        : DoctorFinding.warning(code, message, fix);
  }

  private static List<DoctorFinding> transience(List<Row> rows) {
    Site site = rows.get(0).site();
    List<DoctorFinding> found = new ArrayList<>();
    Set<Target> transientFences = new HashSet<>();
    for (Row row : rows) {
      Transience why = row.diagnosis() == null ? null : row.diagnosis().transience();
      if (why != null && transientFences.add(row.target())) {
        found.add(
            DoctorFinding.warning(
                Code.TRANSIENT_FENCE,
                "the fence " + name(row) + " would not survive a power cycle: " + why.cause(),
                why.mend()));
      }
    }
    if (site.levels().stream()
        .allMatch(level -> level.targets().stream().anyMatch(transientFences::contains))) {
      found.add(
          DoctorFinding.error(
              Code.NO_DURABLE_FENCE,
              "no level of "
                  + site.name()
                  + " can be durable, so after a failover it would owe a fence for ever",
              "make every fence of one level durable, or add a level that is"));
    }
    return found;
  }

  private static String name(Row row) {
    Target target = row.target();
    return target.role() == Target.Role.PROBE
        ? row.site().name() + "'s probe"
        : row.site().name() + "/" + target.name();
  }
}
