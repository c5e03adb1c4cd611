package io.fenceline.server.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.api.DiagnosisResults;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.plans.PlanReader;
import io.fenceline.plans.ReadResult;
import io.fenceline.plans.files.SourceFile;
import io.fenceline.plans.files.SourceTree;
import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.server.doctor.DoctorFinding.Code;
import io.fenceline.server.metrics.SampleStatuses;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SiteSettingsChecksTest {
  private static final String SCRIPT = "{name: db, driver: exec, with: {command: db}}";
  private static final String POSTGRES = "{name: pg, driver: postgres, with: {data_dir: /srv/a}}";
  private static final String POWER =
      "{name: host, driver: exec, layer: power, run_on: leader, with: {command: pdu}}";

  @Test
  void aWorkloadThatCanBootAfterAPowerFenceIsAWarningWithItsRemedies() throws IOException {
    DoctorFinding found = findings(Code.NO_START_GATE, false, SCRIPT, POWER).get(0);
    assertThat(found.severity()).isEqualTo(DoctorFinding.Severity.WARNING);
    assertThat(found.message()).contains("dc1", "second writer");
    assertThat(found.mend()).contains("lease --exec-condition", "fenceline run", "lease_gated");

    assertThat(findings(Code.NO_START_GATE, false, POWER)).hasSize(1);
    assertThat(findings(Code.NO_START_GATE, false, POSTGRES, SCRIPT, POWER)).hasSize(1);
    assertThat(findings(Code.NO_START_GATE, true, SCRIPT, POWER)).isEmpty();
    assertThat(findings(Code.NO_START_GATE, false, POSTGRES, POWER)).isEmpty();
    assertThat(findings(Code.NO_START_GATE, false, SCRIPT)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "fence_ipmilan, ipmi or redfish driver",
    "fence_ilo4, ipmi or redfish driver",
    "fence_apc_snmp, snmp.conf",
    "fence_ipdu, snmp.conf",
    "'fence_vmware, accept_unknown_state_as_off: true', fence_vmware_rest",
    "fence_vmware_rest,",
    "fence_ilo2,",
    "fence_apc,"
  })
  void anAgentThatExposesItsPasswordIsAWarningWithItsAlternative(String agent, String alternative)
      throws IOException {
    String target =
        "{name: host, driver: fence-agent, with: {agent: %s, options: {ip: 192.0.2.1, password: {secret: s}}}}";

    List<DoctorFinding> found = findings(Code.PASSWORD_EXPOSED, false, target.formatted(agent));

    if (alternative == null) {
      assertThat(found).isEmpty();
    } else {
      assertThat(found)
          .extracting(DoctorFinding::mend)
          .singleElement()
          .asString()
          .contains(alternative);
    }
  }

  private static List<DoctorFinding> findings(Code code, boolean leaseGated, String... targets)
      throws IOException {
    String yaml =
        """
        apiVersion: fenceline/v1
        kind: AvailabilityPlan
        name: erp
        initial_owner: dc1
        sites:
          dc1: {lease_gated: %s, targets: [%s]}
          dc2: {targets: [%s]}
        """
            .formatted(leaseGated, String.join(", ", targets), SCRIPT);
    SourceTree tree = new SourceTree();
    tree.add(new SourceFile("plans/erp.yaml", yaml.length(), null, () -> yaml.getBytes(UTF_8)));
    ReadResult read = new PlanReader(DriverCatalog.installed()).read(tree, List.of());
    assertThat(read.errors()).isEmpty();
    Plan plan = read.plans().get(0);
    Site site = plan.site(new SiteName("dc1"));
    List<DiagnosisResults.Row> rows =
        site.targets().stream()
            .map(target -> new DiagnosisResults.Row(plan, site, target, site.node(), null))
            .toList();
    DiagnosisResults exam = new DiagnosisResults(null, List.of(plan), null, Map.of(), rows, null);
    return DoctorReport.of(
            new SampleStatuses().cluster(),
            exam,
            new DecommissionedSites(name -> Optional.empty(), Set.of()),
            DriverCatalog.installed())
        .findings()
        .stream()
        .filter(finding -> finding.code() == code)
        .toList();
  }
}
