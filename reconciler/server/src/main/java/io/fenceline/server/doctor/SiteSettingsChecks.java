package io.fenceline.server.doctor;

import io.fenceline.driver.Layer;
import io.fenceline.engine.api.DiagnosisResults.Row;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.server.doctor.DoctorFinding.Code;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Risks that show in a site's settings, whatever its devices answer. */
final class SiteSettingsChecks {
  /** The fence agents that pass their password to another program as an argument. */
  private static final Map<String, String> ALTERNATIVES_BY_AGENT =
      Map.of(
          "fence_(ipmilan|ipmilanplus|idrac|ilo[345]|imm)",
          "use the ipmi or redfish driver",
          "fence_(.*_snmp|cisco_mds|emerson|ibmblade|ifmib|intelmodular|ipdu|lindypdu)",
          "use an agent that logs in over SSH or HTTPS, or an exec program that keeps the login in an snmp.conf",
          "fence_vmware",
          "use fence_vmware_rest or fence_vmware_soap");

  private SiteSettingsChecks() {}

  static List<DoctorFinding> check(List<Row> rows) {
    return rows.stream()
        .filter(row -> row.target().isFence())
        .flatMap(
            row ->
                Stream.concat(
                        missingStartGate(row.site(), row.target()),
                        exposedPassword(row.site(), row.target()))
                    .map(finding -> finding.forPlan(row.plan().name())))
        .toList();
  }

  private static Stream<DoctorFinding> missingStartGate(Site site, Target fence) {
    return fence.layer() != Layer.POWER || site.staysStoppedAfterReboot()
        ? Stream.empty()
        : Stream.of(
            DoctorFinding.warning(
                Code.NO_START_GATE,
                "the workload at "
                    + site.name()
                    + " has no start gate, so it can start as a second writer if its host is switched on after a power fence",
                "start it only under a lease, with fenceline lease --exec-condition in its unit or with fenceline run, then commit lease_gated: true for the site; or give an exec program the gate's actions, and commit with.start_gate: true"));
  }

  private static Stream<DoctorFinding> exposedPassword(Site site, Target fence) {
    String agent = fence.driver().equals("fence-agent") ? fence.settings().text("agent") : "";
    return ALTERNATIVES_BY_AGENT.entrySet().stream()
        .filter(known -> agent.matches(known.getKey()))
        .map(
            known ->
                DoctorFinding.warning(
                    Code.PASSWORD_EXPOSED,
                    "%s, the agent of %s/%s, puts its password or community on another program's command line, which other users of the node's host can read"
                        .formatted(agent, site.name(), fence.name()),
                    known.getValue()
                        + "; until then, mount /proc with hidepid=2 on the nodes that run it"));
  }
}
