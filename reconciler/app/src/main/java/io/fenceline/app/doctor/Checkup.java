package io.fenceline.app.doctor;

import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.PlanName;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.Examination;
import io.fenceline.engine.port.StoreLayout;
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
public record Checkup(
    NodeName answeredBy,
    boolean stale,
    @Nullable StoreLayout store,
    int plans,
    int readings,
    List<Ailment> findings,
    @Nullable PlanName next) {
  public static Checkup of(ClusterStatus cluster, Examination exam, Decommissioned gone) {
    Map<Boolean, List<Examination.Row>> rows =
        exam.rows().stream().collect(Collectors.partitioningBy(gone::hasSiteOf));
    Examination found =
        new Examination(
            exam.store(),
            exam.plans(),
            exam.last(),
            exam.hosts(),
            Objects.requireNonNull(rows.get(false)),
            exam.unasked());
    StoreLayout store = found.store();
    List<Ailment> all = new ArrayList<>(StoreRules.judge(store));
    all.addAll(ClusterRules.judge(cluster, found, gone.nodes()));
    Objects.requireNonNull(rows.get(true)).forEach(row -> all.add(Decommissioned.note(row)));
    if (store != null) {
      all.addAll(
          new Placement(cluster.node(), store.members(), found.hosts()).judge(found.plans()));
    }
    all.addAll(DeviceRules.judge(found.rows()));
    all.addAll(SiteRules.judge(found.rows()));
    return new Checkup(
        cluster.node(),
        found.unasked() != null,
        store,
        found.plans().size(),
        (int) found.rows().stream().filter(row -> row.diagnosis() != null).count(),
        Ailment.merge(all.stream()),
        found.last());
  }

  /** The pages of one run as one report. The store is as the last of them found it. */
  public static Checkup join(List<Checkup> pages) {
    Checkup last = pages.get(pages.size() - 1);
    // A size changes from page to page, and is one finding all the same.
    Stream<Ailment> earlier =
        pages.stream()
            .flatMap(page -> page.findings.stream())
            .filter(finding -> finding.code() != Ailment.Code.ETCD_QUOTA);
    return new Checkup(
        last.answeredBy,
        last.stale,
        last.store,
        pages.stream().mapToInt(Checkup::plans).sum(),
        pages.stream().mapToInt(Checkup::readings).sum(),
        Ailment.merge(Stream.concat(earlier, last.findings.stream())),
        last.next);
  }

  public long count(Ailment.Severity severity) {
    return findings.stream().filter(finding -> finding.severity() == severity).count();
  }

  /** As the findings write a size. */
  public static String mebibytes(long bytes) {
    return String.format(Locale.ROOT, "%.1f MiB", bytes / 1048576.0).replace(".0 ", " ");
  }
}
