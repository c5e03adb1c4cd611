package io.fenceline.server.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.fenceline.core.status.SiteContact;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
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
    List<Incident> incidents = Incident.in(owning("dc1", contacts), Set.of());

    assertThat(incidents)
        .extracting(Incident::kind, Incident::stranded)
        .isEqualTo(kind == null ? List.of() : List.of(tuple(kind, stranded)));
  }

  @Test
  void aFirstReadingDoesNotSayThatTheRestOfTheSiteAnswers() {
    List<SiteSummary> sites = owning("dc1", "LOST WORKLOAD_ANSWERS WORKLOAD_ANSWERS");

    assertThat(Incident.in(sites, Set.of(new NodeName("dc1"))))
        .extracting(Incident::kind)
        .containsExactly(Incident.Kind.CHECKING);
  }

  @Test
  void standbysDoNotDelayTheVerdict() {
    List<SiteSummary> sites =
        List.of(
            site("p0", "dc1", SiteContact.LOST, true),
            site("p1", "dc1", SiteContact.CHECKING, false),
            site("p2", "dc1", SiteContact.CHECKING, false));

    assertThat(Incident.in(sites, Set.of()))
        .extracting(Incident::kind)
        .containsExactly(Incident.Kind.LOST);
  }

  @ParameterizedTest
  @CsvSource({"CHECKING, east", "SILENT, east", "LOST, east", "REPORTING, a1"})
  void aZoneIsOneIncidentUnlessOneOfItsSitesIsAlive(SiteContact standby, String name) {
    List<SiteSummary> sites = new ArrayList<>(owning("a1", "LOST LOST"));
    sites.add(site("p0", "a2", standby, false));
    sites.add(site("p1", "a2", standby, false));

    assertThat(Incident.in(sites, Set.of()))
        .extracting(Incident::kind, Incident::site, Incident::stranded, Incident::affected)
        .containsExactly(tuple(Incident.Kind.LOST, new SiteName(name), 2, 2));
  }

  /** A plan for each contact. */
  private static List<SiteSummary> owning(String name, String contacts) {
    String[] each = contacts.split(" ", -1);
    return IntStream.range(0, each.length)
        .mapToObj(index -> site("p" + index, name, SiteContact.valueOf(each[index]), true))
        .toList();
  }

  private static SiteSummary site(String plan, String name, SiteContact contact, boolean owns) {
    return new SiteSummary(
        new PlanName(plan),
        new SiteName(name),
        new SiteName("east"),
        new NodeName(name),
        contact,
        owns,
        null);
  }
}
