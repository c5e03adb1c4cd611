package io.fenceline.server.doctor;

import static java.util.stream.Collectors.joining;

import io.fenceline.driver.WorkloadProblem;
import io.fenceline.engine.api.DiagnosisResults.Row;
import io.fenceline.engine.port.WorkloadDiagnosis;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.server.doctor.DoctorFinding.Code;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The doctor's checks of replicated workloads: the problems that their drivers found, and the
 * settings that differ between sites.
 */
final class WorkloadChecks {
  /** One workload, as one node found it. */
  private record Examined(Row row, WorkloadDiagnosis found) {
    String name() {
      return row.site().name() + "/" + row.target().name();
    }

    /** Whether the other is this workload, or its counterpart at another site. */
    boolean replicatesWith(Examined other) {
      Site site = other.row.site();
      Optional<Target> match =
          site.equals(row.site())
              ? Optional.of(row.target())
              : StandbyReadiness.counterpart(row.target(), site);
      return row.plan().name().equals(other.row.plan().name())
          && match.equals(Optional.of(other.row.target()));
    }
  }

  private WorkloadChecks() {}

  static List<DoctorFinding> check(List<Row> rows) {
    // Several nodes may read one workload, and one answer is enough.
    Map<List<Object>, Examined> workloads = new LinkedHashMap<>();
    for (Row row : rows) {
      WorkloadDiagnosis found = row.diagnosis() == null ? null : row.diagnosis().workload();
      if (found != null) {
        workloads.putIfAbsent(
            List.of(row.plan().name(), row.site().name(), row.target().name()),
            new Examined(row, found));
      }
    }
    List<DoctorFinding> findings = new ArrayList<>();
    for (Examined workload : workloads.values()) {
      List<Examined> group = workloads.values().stream().filter(workload::replicatesWith).toList();
      Stream.concat(problems(workload, group), differences(group))
          .forEach(finding -> findings.add(finding.forPlan(workload.row.plan().name())));
    }
    return findings;
  }

  /** A peer that is down has a finding of its own, so the failure to follow it is left out. */
  private static Stream<DoctorFinding> problems(Examined workload, List<Examined> group) {
    List<String> running =
        group.stream()
            .filter(other -> other.found.isRunning())
            .map(other -> other.row.site().name().value())
            .toList();
    return Stream.concat(
        workload.found.problems().stream()
            .filter(found -> found.peer() == null || running.contains(found.peer()))
            .map(found -> finding(workload, found.peer(), found.problem())),
        Stream.ofNullable(workload.found.unfinished())
            .map(
                why ->
                    DoctorFinding.warning(
                        Code.WORKLOAD_UNEXAMINED,
                        workload.name() + " was not fully examined: " + why,
                        "fix the other findings, and run fenceline doctor "
                            + workload.row.plan().name())));
  }

  private static DoctorFinding finding(
      Examined workload, @Nullable String peer, WorkloadProblem problem) {
    String consequence =
        switch (problem.kind()) {
          case CANNOT_RESTART -> " could not start again";
          case CANNOT_STREAM -> " could not be a standby" + (peer == null ? "" : " of " + peer);
          case CANNOT_REWIND ->
              " could not be rewound%s, so it would need a full copy after a crash"
                  .formatted(peer == null ? "" : " against " + peer);
          default -> "";
        };
    boolean stopsFailover =
        switch (problem.kind()) {
          case DISK_FULL, CANNOT_RESTART, CANNOT_STREAM, ARCHIVE_FAILING, NOT_RUNNING -> true;
          case DISK_FILLING,
              RESTART_PENDING,
              CANNOT_REWIND,
              ARCHIVE_BEHIND,
              LOG_RETAINED,
              OUTSIDE_SERVICE,
              COMMITS_UNPROTECTED ->
              false;
        };
    Code code = Code.valueOf(problem.kind().name());
    String message = workload.name() + consequence + ": " + problem.cause();
    return stopsFailover && workload.row.target().required()
        ? DoctorFinding.error(code, message, problem.fix())
        : DoctorFinding.warning(code, message, problem.fix());
  }

  /** Each member of the group gives the same findings, and the report merges them. */
  private static Stream<DoctorFinding> differences(List<Examined> group) {
    Map<String, Map<String, List<String>>> holders = new TreeMap<>();
    for (Examined workload : group) {
      workload
          .found
          .settings()
          .forEach(
              (name, value) ->
                  holders
                      .computeIfAbsent(name, first -> new LinkedHashMap<>())
                      .computeIfAbsent(value, first -> new ArrayList<>())
                      .add(workload.name()));
    }
    return holders.entrySet().stream()
        .filter(setting -> setting.getValue().size() > 1)
        .map(
            setting ->
                DoctorFinding.warning(
                    Code.SETTINGS_DIFFER,
                    "a failover would change "
                        + setting.getKey()
                        + ": "
                        + setting.getValue().entrySet().stream()
                            .map(it -> it.getKey() + " at " + String.join(" and ", it.getValue()))
                            .collect(joining("; ")),
                    "make it the same at every site"));
  }
}
