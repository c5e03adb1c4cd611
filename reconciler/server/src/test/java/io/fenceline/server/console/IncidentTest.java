package io.fenceline.server.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.SiteContact;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.SiteName;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IncidentTest {
  @ParameterizedTest
  @CsvSource({
    "REPORTING REPORTING,,",
    "LOST LOST SILENT, LOST, 3",
    "LOST LOST CHECKING, LOST, 3",
    "LOST CHECKING CHECKING, CHECKING, 3",
    "LOST REPORTING REPORTING, PARTLY_LOST, 1",
    "LOST WORKLOAD_ANSWERS SILENT, PARTLY_LOST, 1",
    "WORKLOAD_ANSWERS SILENT, NODE_DOWN, 2",
    "SILENT REPORTING, PARTLY_LOST, 1",
    "SILENT SILENT, SILENT, 2"
  })
  void aSiteIsLostOnlyIfNothingThereIsKnownToBeAlive(
      String contacts, Incident.Kind kind, Integer stranded) {
    List<SiteSummary> sites =
        Stream.of(contacts.split(" ", -1))
            .map(each -> new SiteSummary(new NodeName("n1"), SiteContact.valueOf(each), true, null))
            .toList();

    var incident = Incident.at(new SiteName("dc1"), sites);

    assertThat(incident.map(Incident::kind).orElse(null)).isEqualTo(kind);
    assertThat(incident.map(Incident::stranded).orElse(null)).isEqualTo(stranded);
  }
}
