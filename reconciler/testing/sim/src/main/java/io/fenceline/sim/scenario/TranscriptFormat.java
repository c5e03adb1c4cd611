package io.fenceline.sim.scenario;

import io.fenceline.core.replication.ReplicationStatus;
import io.fenceline.core.status.Lease;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.core.status.UnexplainedGap;
import io.fenceline.core.whatif.Preview;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.RepositoryApi;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Reply;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.ReplicationState;
import io.fenceline.sim.world.SimCommits;
import io.fenceline.sim.world.SimDatabase;
import io.fenceline.sim.world.SimHost;
import io.fenceline.sim.world.SimInstance;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** How a transcript shows things. */
public final class TranscriptFormat {
  private TranscriptFormat() {}

  static String of(HistoryEntry entry) {
    return entry.event() + " " + entry.message();
  }

  static List<String> of(Reply reply) {
    List<String> lines = new ArrayList<>();
    DryRun dryRun = reply.dryRun();
    if (reply.refusals().isEmpty()) {
      lines.add(reply.kind() + ": " + reply.message());
    }
    add(lines, "refused", reply.refusals());
    if (dryRun != null) {
      dryRun.steps().forEach(step -> lines.add("  " + step.text()));
      lines.add("  debts: " + dryRun.debts() + "; data at risk: " + dryRun.dataAtRisk());
      add(lines, "  refusal", dryRun.refusals());
      add(lines, "  blocker", dryRun.blockers());
      add(lines, "  warning", dryRun.warnings());
    }
    return lines;
  }

  public static List<String> of(PlanStatus status) {
    List<String> lines = new ArrayList<>();
    lines.add(
        "%s, owner %s, generation %s, commit %s, %s, %s fail over"
            .formatted(
                status.state(),
                status.owner(),
                status.generation(),
                status.commit(),
                status.fencingHealth(),
                status.canFailOver() ? "can" : "cannot"));
    status
        .sites()
        .forEach(
            (name, site) ->
                lines.add(
                    "  "
                        + name
                        + " "
                        + site.verdict()
                        + flag(site.durable(), "durable")
                        + flag(site.owesFence(), "owes a fence")
                        + flag(site.standbyReady(), "ready")));
    ReplicationStatus replication = status.replication();
    if (replication.lossless() || !replication.mode().equals("manual")) {
      lines.add("  " + replication.mode() + ": " + replication.describe().orElseThrow());
    }
    status
        .routes()
        .forEach((name, route) -> lines.add("  route " + name + ": " + route.describe()));
    add(lines, "  attention", UnexplainedGap.omitFrom(status.attention()));
    status.cannotFailOver().stream()
        .filter(gap -> !status.attention().contains(gap))
        .forEach(gap -> lines.add("  gap " + gap.code() + ": " + gap.message()));
    return lines;
  }

  /** Both lists of a status, each finding with its remedies. */
  static List<String> advice(PlanStatus status) {
    List<String> lines = new ArrayList<>();
    add(lines, "attention", UnexplainedGap.omitFrom(status.attention()));
    add(lines, "gap", status.cannotFailOver());
    return lines;
  }

  static List<String> of(Preview preview) {
    List<String> lines = new ArrayList<>();
    lines.add(
        preview.effect()
            + flag(preview.canFailOverNow(), "can fail over now")
            + flag(preview.canFailOverAfter(), "can afterwards")
            + flag(!preview.unread().isEmpty(), "unread " + preview.unread()));
    add(lines, "  held", preview.held());
    preview.actions().forEach(action -> lines.add("  at once: " + action));
    Preview.MovePreview move = preview.move();
    if (move != null) {
      lines.add("  move " + move.fate());
      move.dryRun().steps().forEach(step -> lines.add("    " + step.text()));
      move.dryRun().refusals().forEach(refusal -> lines.add("    " + refusal.message()));
    }
    preview.cannotFailOver().forEach(gap -> lines.add("  gap: " + gap.message()));
    return lines;
  }

  static String of(RepositoryApi.Rollout rollout) {
    return (rollout.commit() + " " + rollout.progress().stage() + " " + rollout.progress().detail())
        .strip();
  }

  static String of(Lease lease) {
    return lease.site()
        + (!lease.known() ? " unknown" : lease.active() ? " active" : " inactive")
        + flag(lease.stale(), "stale")
        + ": "
        + lease.detail();
  }

  static String of(SimInstance instance) {
    SimHost host = instance.host();
    SimDatabase database = instance.database();
    String role =
        !host.isUp()
            ? "off"
            : !database.isRunning()
                ? "stopped"
                : database.isPrimary() ? "primary" : "standby of " + database.upstream();
    return host.name()
        + " "
        + role
        + flag(instance.isShieldUp(), "shield up")
        + flag(host.isUp() && host.staysOff(), "set to stay off")
        + flag(host.isDeadmanRunning(), "switch running")
        + flag(instance.copy().exists(), "with a " + instance.copy().stage() + " copy");
  }

  /** What the store says of synchronous replication, and what each primary really does. */
  static List<String> commits(ReplicationState stored, List<SimHost> hosts) {
    List<String> lines = new ArrayList<>();
    lines.add("the store: required %s, in sync %s".formatted(stored.required(), stored.inSync()));
    for (SimHost host : hosts) {
      SimDatabase database = host.instances().get(0).database();
      SimCommits commits = database.commits();
      if (database.isPrimary()) {
        // One write is nearly always on its way.
        lines.add(
            "%s waits for %s%s%s"
                .formatted(
                    host.name(),
                    commits.waitsFor(),
                    flag(commits.setting() == null, "by the operator's setting"),
                    flag(commits.waiting() > 1, "and commits are waiting")));
      }
    }
    return lines;
  }

  static List<String> of(ClusterStatus cluster) {
    ClusterStatus.SourceStatus source = cluster.source();
    return Stream.concat(
            Stream.of(
                "leader "
                    + cluster.leader()
                    + ", accepted "
                    + source.accepted()
                    + ", attempted "
                    + source.attempted()
                    + flag(!cluster.quorum(), "no quorum")),
            source.errors().stream().map(error -> "  " + error))
        .toList();
  }

  private static void add(List<String> lines, String label, List<Finding> findings) {
    findings.forEach(
        finding ->
            lines.add(
                label + " " + finding.code() + ": " + finding.message() + " => " + finding.next()));
  }

  private static String flag(boolean set, String text) {
    return set ? ", " + text : "";
  }
}
