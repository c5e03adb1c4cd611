package io.fenceline.server.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.driver.Transience;
import io.fenceline.engine.api.DiagnosisResults;
import io.fenceline.engine.port.Diagnosis;
import io.fenceline.engine.port.StoreLayout;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Phase;
import io.fenceline.plans.PlanReader;
import io.fenceline.plans.files.SourceFile;
import io.fenceline.plans.files.SourceTree;
import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.server.doctor.DoctorFinding.Code;
import io.fenceline.server.metrics.SampleStatuses;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Layouts that one machine cannot show, from made-up answers. */
class DoctorReportTest {
  private static final NodeName DC1 = new NodeName("dc1");
  private static final NodeName DC2 = new NodeName("dc2");
  private static final Map<NodeName, List<String>> HOSTS =
      Map.of(
          DC1,
          List.of("127.0.0.1", "192.0.2.11", "203.0.113.9"),
          DC2,
          List.of("127.0.0.1", "198.51.100.11"));

  private static Plan plan;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          192.0.2.11 198.51.100.11 203.0.113.1             |
          127.0.1.1 198.51.100.11 203.0.113.1              |
          192.0.2.11 198.51.100.11 203.0.113.9             | (m0, m2) run on the host of node dc1, so the fence dc1/host
          127.0.1.1 198.51.100.11 203.0.113.9              | (m0, m2) run on the host of node dc1
          192.0.2.11 198.51.100.11 198.51.100.12           | (m1, m2) are at dc2
          203.0.113.1 203.0.113.1 192.0.2.11               | (m0, m1) share the host 203.0.113.1
          192.0.2.1 192.0.2.2 203.0.113.1 2001:db8::1      | 2 of etcd's 4 members (m0, m1) are at dc1
          192.0.2.1 192.0.2.2 198.51.100.1 198.51.100.2 2001:db8::1 |
          """)
  void aSiteOrAFenceMustNotTakeTheQuorumWithIt(String addresses, String expected) {
    List<StoreLayout.Peer> members = new ArrayList<>();
    for (String address : addresses.split(" ", -1)) {
      members.add(new StoreLayout.Peer("id", "m" + members.size(), true, List.of(address)));
    }
    members.add(new StoreLayout.Peer("id", "learner", false, List.of("203.0.113.200")));

    List<DoctorFinding> found = new EtcdPlacementChecks(DC1, members, HOSTS).check(List.of(plan));

    if (expected == null) {
      assertThat(found).isEmpty();
    } else {
      assertThat(found)
          .extracting(DoctorFinding::message)
          .singleElement()
          .asString()
          .contains(expected);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "3.3.27,1",
    "3.4.41,1",
    "3.4.42,0",
    "3.5.9,1",
    "3.5.28,0",
    "3.6.8,1",
    "3.6.10,0",
    "3.7.0-rc.1,0",
    "4.0.0,0"
  })
  void aVersionThatCanReadStaleIsAWarning(String version, int warnings) {
    assertThat(codes(endpoint("a", version, 79, 100L)))
        .filteredOn(Code.ETCD_VERSION::equals)
        .hasSize(warnings);
  }

  @Test
  void clustersThatAreSplitOrNearlyFull() {
    StoreLayout.Endpoint sound = endpoint("a", "3.6.9", 59, 100L);
    assertThat(codes(sound)).doesNotContain(Code.ETCD_SPLIT, Code.ETCD_QUOTA);
    assertThat(codes(sound, endpoint("b", "3.6.9", 60, 100L)))
        .contains(Code.ETCD_SPLIT, Code.ETCD_QUOTA);
    assertThat(codes(endpoint("a", "3.6.9", 2L << 30, null))).contains(Code.ETCD_QUOTA);
    assertThat(codes(endpoint("a", "3.6.9", 2L << 30, -1L))).doesNotContain(Code.ETCD_QUOTA);
  }

  @Test
  void aSiteWithNoDurableLevelIsAnError() {
    assertThat(judgeTransient("host")).containsExactly(Code.TRANSIENT_FENCE);
    assertThat(judgeTransient("db", "host"))
        .containsExactly(Code.TRANSIENT_FENCE, Code.TRANSIENT_FENCE, Code.NO_DURABLE_FENCE);
  }

  @Test
  void theSilenceOfADecommissionedSiteAndItsNodeIsNoError() {
    Site site = plan.site(new SiteName("dc2"));
    NodeName silent = new NodeName("n2");
    DiagnosisResults.Row row =
        new DiagnosisResults.Row(
            plan, site, site.targets().get(0), silent, Diagnosis.of(Diagnosis.Kind.SILENT, "none"));
    DiagnosisResults exam =
        new DiagnosisResults(
            null, List.of(plan), null, Map.of(new NodeName("n1"), List.of()), List.of(row), null);
    SampleStatuses seen = new SampleStatuses();
    seen.peerIsLive = false;

    var expected = new DecommissionedSites(name -> Optional.of(seen.plans.get(0)), Set.of());
    assertThat(
            DoctorReport.of(seen.cluster(), exam, expected, DriverCatalog.installed()).findings())
        .extracting(DoctorFinding::code)
        .containsExactly(Code.NODE_SILENT, Code.DEVICE_SILENT, Code.EMBEDDED_STORE);
    var gone =
        new DecommissionedSites(
            name -> Optional.of(SampleStatuses.withoutDc2("erp")), Set.of(silent));
    assertThat(DoctorReport.of(seen.cluster(), exam, gone, DriverCatalog.installed()).findings())
        .extracting(DoctorFinding::code)
        .containsExactly(Code.NO_OTHER_LEADER, Code.EMBEDDED_STORE, Code.DECOMMISSIONED);
  }

  @Test
  void aFailingRouteIsAWarning() {
    PlanStatus status =
        SampleStatuses.plan(
            "erp",
            Phase.ACTIVE,
            SampleStatuses.atStandby(Finding.Code.ROUTE_FAILING, "the pooler is down"),
            SampleStatuses.atStandby(Finding.Code.LAGGING, "dc2 is behind"));
    DoctorReport report =
        DoctorReport.of(
            new SampleStatuses().cluster(),
            new DiagnosisResults(null, List.of(plan), null, Map.of(), List.of(), null),
            new DecommissionedSites(name -> Optional.of(status), Set.of()),
            DriverCatalog.installed());

    assertThat(report.findings())
        .filteredOn(finding -> finding.code() == Code.ROUTE_FAILING)
        .extracting(DoctorFinding::severity, DoctorFinding::message)
        .containsExactly(tuple(DoctorFinding.Severity.WARNING, "the pooler is down"));
  }

  private List<Code> judgeTransient(String... targets) {
    Site site = plan.site(new SiteName("dc1"));
    Diagnosis passing =
        new Diagnosis(Diagnosis.Kind.WORKS, List.of("on"), new Transience("cause", "mend"), null);
    List<DiagnosisResults.Row> rows = new ArrayList<>();
    for (String target : targets) {
      for (NodeName node : List.of(DC1, DC2)) {
        rows.add(
            new DiagnosisResults.Row(
                plan, site, site.target(new TargetName(target)).orElseThrow(), node, passing));
      }
    }
    return DeviceChecks.check(rows).stream().map(DoctorFinding::code).toList();
  }

  private static List<Code> codes(StoreLayout.Endpoint... endpoints) {
    return EtcdChecks.check(new StoreLayout(List.of(endpoints), List.of(), "")).stream()
        .map(DoctorFinding::code)
        .toList();
  }

  private static StoreLayout.Endpoint endpoint(
      String cluster, String version, long size, Long quota) {
    return new StoreLayout.Endpoint(
        "https://" + cluster,
        new StoreLayout.Status(cluster, "id", version, false, size, size, quota, List.of()),
        null,
        false);
  }

  @BeforeAll
  static void readPlan() throws IOException {
    String yaml =
        """
        apiVersion: fenceline/v1
        kind: AvailabilityPlan
        name: erp
        initial_owner: dc1
        sites:
          dc1:
            networks: [192.0.2.0/24]
            targets:
              - {name: db, driver: exec, with: {command: db}}
              - {name: host, driver: exec, layer: power, run_on: leader, with: {command: pdu}}
          dc2:
            networks: [198.51.100.0/24]
            targets: [{name: db, driver: exec, with: {command: db}}]
        """;
    SourceTree tree = new SourceTree();
    tree.add(new SourceFile("plans/erp.yaml", yaml.length(), null, () -> yaml.getBytes(UTF_8)));
    plan = new PlanReader(DriverCatalog.installed()).read(tree, List.of()).plans().get(0);
  }
}
