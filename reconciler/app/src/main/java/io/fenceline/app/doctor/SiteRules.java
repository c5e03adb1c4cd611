package io.fenceline.app.doctor;

import io.fenceline.app.doctor.Ailment.Code;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.Target;
import io.fenceline.driver.Layer;
import io.fenceline.engine.api.Examination.Row;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Risks that show in a site's settings, whatever its devices answer. */
final class SiteRules {
  /** The fence agents that pass their password to another program as an argument. */
  private static final Map<String, String> ALTERNATIVES_BY_AGENT =
      Map.of(
          "fence_(ipmilan|ipmilanplus|idrac|ilo[345]|imm)",
          "use the ipmi or redfish driver",
          "fence_(.*_snmp|cisco_mds|emerson|ibmblade|ifmib|intelmodular|ipdu|lindypdu)",
          "use an agent that logs in over SSH or HTTPS, or an exec program that keeps the login in an snmp.conf",
          "fence_vmware",
          "use fence_vmware_rest or fence_vmware_soap");

  private SiteRules() {}

  static List<Ailment> judge(List<Row> rows) {
    return rows.stream()
        .filter(row -> row.target().isFence())
        .flatMap(
            row ->
                Stream.concat(
                        ungated(row.site(), row.target()),
                        exposedPassword(row.site(), row.target()))
                    .map(ailment -> ailment.of(row.plan().name())))
        .toList();
  }

  private static Stream<Ailment> ungated(Site site, Target fence) {
    return fence.layer() != Layer.POWER || site.bootsSafely()
        ? Stream.empty()
        : Stream.of(
            Ailment.warning(
                Code.NO_START_GATE,
                "the workload at "
                    + site.name()
                    + " has no start gate, so it can start as a second writer if its host is switched on after a power fence",
                "start it only under a lease, with fenceline lease --exec-condition in its unit or with fenceline run, then commit lease_gated: true for the site; or give an exec program the gate's actions, and commit with.start_gate: true"));
  }

  private static Stream<Ailment> exposedPassword(Site site, Target fence) {
    String agent = fence.driver().equals("fence-agent") ? fence.settings().text("agent") : "";
    return ALTERNATIVES_BY_AGENT.entrySet().stream()
        .filter(known -> agent.matches(known.getKey()))
        .map(
            known ->
                Ailment.warning(
                    Code.PASSWORD_EXPOSED,
                    "%s, the agent of %s/%s, puts its password or community on another program's command line, which other users of the node's host can read"
                        .formatted(agent, site.name(), fence.name()),
                    known.getValue()
                        + "; until then, mount /proc with hidepid=2 on the nodes that run it"));
  }
}
