package io.fenceline.app.doctor;

import io.fenceline.core.plan.PlanName;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * One finding of the doctor's.
 *
 * @param plans those that it bears on; none if it bears on all
 */
public record Ailment(
    Severity severity, Code code, String message, String mend, List<PlanName> plans) {
  /** From the worst. */
  public enum Severity {
    /** A failover would stop or never be cleared up, now or once one site is lost. */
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
    ETCD_MEMBERS,
    ETCD_PLACEMENT,
    ETCD_ENDPOINTS,
    ETCD_VERSION,
    ETCD_UNEXAMINED,
    REPOSITORY,
    NODE_SILENT,
    NO_OTHER_LEADER,
    DRIVER_MISSING,
    SECRET_MISSING,
    PROGRAM_MISSING,
    DEVICE_SILENT,
    DEVICE_FAILING,
    PROBE_FAILING,
    TRANSIENT_FENCE,
    NO_DURABLE_FENCE,
    NO_START_GATE,
    PASSWORD_EXPOSED,
    SWITCH_UNTRIED,
    DECOMMISSIONED
  }

  static Ailment error(Code code, String message, String mend) {
    return new Ailment(Severity.ERROR, code, message, mend, List.of());
  }

  static Ailment warning(Code code, String message, String mend) {
    return new Ailment(Severity.WARNING, code, message, mend, List.of());
  }

  static Ailment note(Code code, String message, String mend) {
    return new Ailment(Severity.NOTE, code, message, mend, List.of());
  }

  Ailment of(PlanName plan) {
    return new Ailment(severity, code, message, mend, List.of(plan));
  }

  /** The worst first, and each once with all its plans: one missing secret may hit thousands. */
  static List<Ailment> merge(Stream<Ailment> all) {
    Map<Ailment, Set<PlanName>> plans = new LinkedHashMap<>();
    all.forEach(
        one ->
            plans.computeIfAbsent(one.with(Set.of()), first -> new TreeSet<>()).addAll(one.plans));
    return plans.entrySet().stream()
        .map(each -> each.getKey().with(each.getValue()))
        .sorted(Comparator.comparing(Ailment::severity).thenComparing(Ailment::code))
        .toList();
  }

  private Ailment with(Set<PlanName> others) {
    return new Ailment(severity, code, message, mend, List.copyOf(others));
  }
}
