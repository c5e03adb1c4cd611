package io.fenceline.server.doctor;

import io.fenceline.driver.Description;
import io.fenceline.driver.Layer;
import io.fenceline.driver.SettingKind;
import io.fenceline.engine.api.DiagnosisResults.Row;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.server.doctor.DoctorFinding.Code;
import java.util.List;
import java.util.stream.Stream;

/** Risks that show in a site's settings, whatever its devices answer. */
final class SiteSettingsChecks {

  private SiteSettingsChecks() {}

  static List<DoctorFinding> check(List<Row> rows, DriverCatalog drivers) {
    return rows.stream()
        .filter(row -> row.target().isFence())
        .flatMap(
            row ->
                Stream.concat(
                        missingStartGate(row.site(), row.target()),
                        exposedPassword(row.site(), row.target(), drivers))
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
                "start it only under a lease, with fenceline lease --exec-condition in its unit or with fenceline run, then set lease_gated: true for the site in Git"
                    + optionalStartGate(site)));
  }

  /**
   * The other fix, if the driver of one of the site's workloads has a gate that can be turned on.
   */
  private static String optionalStartGate(Site site) {
    return site.workloads().stream()
        .flatMap(workload -> workload.settingsOfKind(SettingKind.ENABLES_START_GATE).stream())
        .findFirst()
        .map(
            key ->
                "; or give the workload's program the gate's actions, and commit with."
                    + key
                    + ": true")
        .orElse("");
  }

  private static Stream<DoctorFinding> exposedPassword(
      Site site, Target fence, DriverCatalog drivers) {
    return drivers.describe(fence).map(Description::passwordExposure).stream()
        .map(
            exposure ->
                DoctorFinding.warning(
                    Code.PASSWORD_EXPOSED,
                    "%s, the agent of %s/%s, puts its password or community on another program's command line, which other users of the node's host can read"
                        .formatted(exposure.program(), site.name(), fence.name()),
                    exposure.remedy()
                        + "; until then, mount /proc with hidepid=2 on the nodes that run it"));
  }
}
