package io.fenceline.server.doctor;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.DiagnosisResults;
import io.fenceline.engine.port.StoreLayout;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.plans.schema.DriverCatalog;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The doctor's report on the store, the nodes and some plans.
 *
 * @param stale whether the node that answered is cut off, so that no device was tried
 * @param store null for an embedded store
 * @param plans how many were examined
 * @param readings how many times a node examined a target
 * @param next the cursor for the plans that are left
 */
public record DoctorReport(
    NodeName answeredBy,
    boolean stale,
    @Nullable StoreLayout store,
    int plans,
    int readings,
    List<DoctorFinding> findings,
    @Nullable PlanName next) {
  public static DoctorReport of(
      ClusterStatus cluster,
      DiagnosisResults exam,
      DecommissionedSites gone,
      DriverCatalog drivers) {
    Map<Boolean, List<DiagnosisResults.Row>> rows =
        exam.rows().stream().collect(Collectors.partitioningBy(gone::hasSiteOf));
    DiagnosisResults found =
        new DiagnosisResults(
            exam.store(),
            exam.plans(),
            exam.lastPlan(),
            exam.nodeAddresses(),
            Objects.requireNonNull(rows.get(false)),
            exam.whyNotAsked());
    StoreLayout store = found.store();
    List<DoctorFinding> all = new ArrayList<>(EtcdChecks.check(store));
    all.addAll(ClusterChecks.check(cluster, found, gone.nodes()));
    Objects.requireNonNull(rows.get(true)).forEach(row -> all.add(DecommissionedSites.note(row)));
    if (store != null) {
      all.addAll(
          new EtcdPlacementChecks(cluster.node(), store.members(), found.nodeAddresses())
              .check(found.plans()));
    }
    all.addAll(DeviceChecks.check(found.rows()));
    all.addAll(WorkloadChecks.check(found.rows()));
    all.addAll(SiteSettingsChecks.check(found.rows(), drivers));
    found
        .plans()
        .forEach(
            plan ->
                gone.statuses()
                    .apply(plan.name())
                    .map(DoctorReport::failingRoutes)
                    .ifPresent(all::addAll));
    return new DoctorReport(
        cluster.node(),
        found.whyNotAsked() != null,
        store,
        found.plans().size(),
        (int) found.rows().stream().filter(row -> row.diagnosis() != null).count(),
        DoctorFinding.merge(all.stream()),
        found.lastPlan());
  }

  /** A route's node reads it all the time, so the doctor need not call it. */
  private static List<DoctorFinding> failingRoutes(PlanStatus status) {
    return status.attention().stream()
        .filter(finding -> finding.code() == Finding.Code.ROUTE_FAILING)
        .map(
            finding ->
                DoctorFinding.warning(
                        DoctorFinding.Code.ROUTE_FAILING, finding.message(), finding.next())
                    .forPlan(status.plan()))
        .toList();
  }

  /** This report with more findings. */
  public DoctorReport with(List<DoctorFinding> more) {
    return new DoctorReport(
        answeredBy,
        stale,
        store,
        plans,
        readings,
        DoctorFinding.merge(Stream.concat(findings.stream(), more.stream())),
        next);
  }

  /** Joins the pages of one run into one report. The state of etcd is taken from the last page. */
  public static DoctorReport join(List<DoctorReport> pages) {
    DoctorReport last = pages.get(pages.size() - 1);
    // The quota warning quotes etcd's size, which changes between pages, so only the last is kept.
    Stream<DoctorFinding> earlier =
        pages.stream()
            .flatMap(page -> page.findings.stream())
            .filter(finding -> finding.code() != DoctorFinding.Code.ETCD_QUOTA);
    return new DoctorReport(
        last.answeredBy,
        last.stale,
        last.store,
        pages.stream().mapToInt(DoctorReport::plans).sum(),
        pages.stream().mapToInt(DoctorReport::readings).sum(),
        DoctorFinding.merge(Stream.concat(earlier, last.findings.stream())),
        last.next);
  }

  public long count(DoctorFinding.Severity severity) {
    return findings.stream().filter(finding -> finding.severity() == severity).count();
  }

  /** Formats a size, for findings and for the command line's table. */
  public static String mebibytes(long bytes) {
    return String.format(Locale.ROOT, "%.1f MiB", bytes / 1048576.0).replace(".0 ", " ");
  }
}
