package io.fenceline.server.doctor;

import io.fenceline.model.plan.PlanName;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * One problem that the doctor found. Its field {@code mend} says how to fix it.
 *
 * @param plans the plans that it affects; empty if it affects all
 */
public record DoctorFinding(
    Severity severity, Code code, String message, String mend, List<PlanName> plans) {
  /** The worst comes first. */
  public enum Severity {
    /** A failover would be blocked or leave a permanent debt, now or once one site is lost. */
    ERROR,
    WARNING,
    /** Something that could not be examined. */
    NOTE
  }

  /** The kinds, for programs to tell apart. */
  public enum Code {
    NO_QUORUM,
    EMBEDDED_STORE,
    ETCD_MEMBER_DOWN,
    ETCD_SPLIT,
    ETCD_ALARM,
    ETCD_QUOTA,
    ETCD_UNCOMPACTED,
    ETCD_MEMBERS,
    ETCD_PLACEMENT,
    ETCD_ENDPOINTS,
    ETCD_VERSION,
    ETCD_UNEXAMINED,
    REPOSITORY,
    NODE_SILENT,
    JOURNAL_UNWRITABLE,
    NO_OTHER_LEADER,
    CERTIFICATE_EXPIRING,
    TOKEN_EXPIRING,
    DRIVER_MISSING,
    SECRET_MISSING,
    PROGRAM_MISSING,
    DEVICE_SILENT,
    DEVICE_FAILING,
    PROBE_FAILING,
    ROUTE_FAILING,
    TRANSIENT_FENCE,
    NO_DURABLE_FENCE,
    NO_START_GATE,
    PASSWORD_EXPOSED,
    NOT_RUNNING,
    DISK_FULL,
    DISK_FILLING,
    CANNOT_RESTART,
    RESTART_PENDING,
    CANNOT_STREAM,
    CANNOT_REWIND,
    ARCHIVE_FAILING,
    ARCHIVE_BEHIND,
    LOG_RETAINED,
    OUTSIDE_SERVICE,
    COMMITS_UNPROTECTED,
    SETTINGS_DIFFER,
    WORKLOAD_UNEXAMINED,
    SWITCH_UNTRIED,
    DECOMMISSIONED
  }

  static DoctorFinding error(Code code, String message, String mend) {
    return new DoctorFinding(Severity.ERROR, code, message, mend, List.of());
  }

  static DoctorFinding warning(Code code, String message, String mend) {
    return new DoctorFinding(Severity.WARNING, code, message, mend, List.of());
  }

  static DoctorFinding note(Code code, String message, String mend) {
    return new DoctorFinding(Severity.NOTE, code, message, mend, List.of());
  }

  DoctorFinding forPlan(PlanName plan) {
    return new DoctorFinding(severity, code, message, mend, List.of(plan));
  }

  /**
   * Sorts findings, the worst first, and merges those that differ only in their plans. One missing
   * secret may affect thousands of plans, and should be listed once.
   */
  static List<DoctorFinding> merge(Stream<DoctorFinding> all) {
    Map<DoctorFinding, Set<PlanName>> plans = new LinkedHashMap<>();
    all.forEach(
        one ->
            plans
                .computeIfAbsent(one.withPlans(Set.of()), first -> new TreeSet<>())
                .addAll(one.plans));
    return plans.entrySet().stream()
        .map(each -> each.getKey().withPlans(each.getValue()))
        .sorted(Comparator.comparing(DoctorFinding::severity).thenComparing(DoctorFinding::code))
        .toList();
  }

  private DoctorFinding withPlans(Set<PlanName> others) {
    return new DoctorFinding(severity, code, message, mend, List.copyOf(others));
  }
}
