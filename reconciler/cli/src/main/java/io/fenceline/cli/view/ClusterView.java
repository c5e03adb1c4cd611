package io.fenceline.cli.view;

import static java.util.stream.Collectors.joining;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.core.status.Serving;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Phase;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Prints {@code fenceline status} without a plan: the nodes, the Git repository, and a row for each
 * plan.
 */
public final class ClusterView {
  private static final int MAX_ERRORS_SHOWN = 10;

  private ClusterView() {}

  public static void show(
      Screen screen, ClusterStatus cluster, List<PlanStatus> plans, boolean stale) {
    screen.line(
        "leader %s; nodes: %s%s"
            .formatted(
                DisplayText.orNone(cluster.leader()),
                cluster.nodes().stream().map(ClusterView::node).collect(joining(", ")),
                cluster.highlyAvailable() ? "" : "; embedded store, not highly available"));
    formats(screen, cluster);
    source(screen, cluster.source());
    if (!cluster.retiredPlans().isEmpty()) {
      screen.line(
          "retired plans (listed until you delete them from Git): "
              + cluster.retiredPlans().stream().map(PlanName::value).collect(joining(", ")));
    }
    screen.findings("Attention", cluster.storeAttention());
    screen.findings("Lost", cluster.lostPlans().stream().map(ClusterView::lost).toList());
    screen.line("");
    if (plans.isEmpty()) {
      screen.line("No plans.");
      return;
    }
    List<List<String>> rows = new ArrayList<>();
    rows.add(
        List.of(
            "PLAN",
            stale ? "LAST KNOWN SERVING" : "SERVING",
            "STATE",
            "OWNER",
            "GEN",
            "CAN FAIL OVER",
            "ATTENTION"));
    plans.forEach(plan -> rows.add(row(plan)));
    screen.table(rows);
    if (plans.stream().filter(plan -> plan.state() == Phase.FROZEN).count() > 1) {
      screen.line("");
      screen.line("next: " + Remedy.recoverAll().text() + " --dry-run");
      return;
    }
    plans.stream()
        .filter(plan -> !plan.attention().isEmpty() || !plan.canFailOver())
        .min(Comparator.comparing(plan -> plan.attention().isEmpty()))
        .ifPresent(
            plan -> {
              screen.line("");
              screen.line("next: " + Remedy.status(plan.plan()).text());
            });
  }

  private static void formats(Screen screen, ClusterStatus cluster) {
    if (!cluster.upgradeWaitsFor().isEmpty()) {
      screen.line(
          "the store is in format %d; the newest format that each node can read: %s"
              .formatted(
                  cluster.format(),
                  cluster.nodes().stream()
                      .map(node -> node.name() + " " + node.format())
                      .collect(joining(", "))));
    }
  }

  private static Finding lost(ClusterStatus.LostPlan plan) {
    return new Finding(
        Finding.Code.ORPHANED,
        null,
        "%s is not enforced: neither the store nor Git has it, but %s last saw it at generation %s"
            .formatted(
                plan.plan(),
                plan.rememberedBy().stream().map(NodeName::value).collect(joining(", ")),
                plan.generation()),
        Remedy.restore(),
        Remedy.manual("commit the plan again; to end it, commit it with retired: true"));
  }

  private static String node(ClusterStatus.NodeStatus node) {
    return node.name()
        + (node.live() ? "" : " (NO HEARTBEAT for " + node.silence().toSeconds() + " s)");
  }

  private static void source(Screen screen, ClusterStatus.SourceStatus source) {
    screen.line("accepted commit " + DisplayText.shortCommit(source.accepted()));
    showSourceErrors(screen, source);
  }

  /** Why the branch's head is not the accepted commit, if it is not. */
  public static void showSourceErrors(Screen screen, ClusterStatus.SourceStatus source) {
    if (source.errors().isEmpty()) {
      return;
    }
    String head = DisplayText.shortCommit(source.attempted());
    if (!source.reachable()) {
      screen.line("The repository cannot be read; the accepted commit stays in force:");
    } else if (source.awaitingApproval()) {
      screen.line("Commit " + head + " waits for an admin, and changes nothing yet:");
    } else {
      screen.line("Commit " + head + " is refused, and changes nothing:");
    }

    source.errors().stream().limit(MAX_ERRORS_SHOWN).forEach(error -> screen.line("  " + error));
    if (source.errors().size() > MAX_ERRORS_SHOWN) {
      screen.line("  There are more errors. To list them all, run: fenceline validate");
    }
    if (source.awaitingApproval() && !source.reachable()) {
      screen.line(
          "When the repository was last read, commit " + head + " was waiting for an admin.");
    }
  }

  private static List<String> row(PlanStatus plan) {
    List<Finding> attention = plan.attention();
    String more = attention.size() > 1 ? " (and " + (attention.size() - 1) + " more)" : "";
    return List.of(
        plan.plan().value(),
        serving(plan.serving()),
        plan.state().name(),
        DisplayText.orNone(plan.owner()),
        plan.generation().toString(),
        plan.canFailOver()
            ? "yes"
            : plan.enforcement().equals("observe") ? "no, only observed" : "no",
        attention.isEmpty() ? "" : attention.get(0).message() + more);
  }

  private static String serving(Serving serving) {
    return switch (serving.answer()) {
      case YES -> "yes, at " + serving.site();
      case NO -> "NO";
      case UNKNOWN -> "UNKNOWN";
      case NOT_CHECKED -> "not checked";
    };
  }
}
