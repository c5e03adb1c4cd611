package io.fenceline.sim;

import io.fenceline.engine.Node;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Reply;
import io.fenceline.sim.world.SimCommits;
import io.fenceline.sim.world.SimInstance;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One {@code fenceline relax --local}. The real command, and the part of a node that reports it,
 * are in the server, which the simulator does not run. Like them, this submits the host's record
 * until the leader has accepted it, and then deletes it.
 */
public final class SimLocalRelax {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(200);

  private record Submission(Node node, CompletableFuture<Reply> reply) {}

  private final Simulation sim;
  private final SimInstance instance;
  private final Duration until;
  private @Nullable Submission submitted;

  private SimLocalRelax(Simulation sim, SimInstance instance, Duration until) {
    this.sim = sim;
    this.instance = instance;
    this.until = until;
  }

  /** It does nothing unless the database is a primary whose commits wait for a standby. */
  public static void begin(Simulation sim, SimInstance instance, Duration length) {
    SimCommits commits = instance.database().commits();
    if (instance.acceptsWrites() && !commits.waitsFor().isEmpty() && !commits.isRelaxedLocally()) {
      sim.monitor().trace(() -> "relax --local at " + instance + ", for " + length);
      Duration until = sim.timeline().now().plus(length);
      commits.relaxLocally(until);
      sim.timeline().after(POLL_INTERVAL, new SimLocalRelax(sim, instance, until)::poll);
    }
  }

  private void poll() {
    Node node = sim.simNode(instance.site()).node().orElse(null);
    CompletableFuture<Reply> reply =
        submitted != null && submitted.node().equals(node) ? submitted.reply() : null;
    if (reply != null && isAnswered(reply)) {
      instance.database().commits().deleteRelaxRecord();
      return;
    }
    if (node != null && (reply == null || reply.isDone()) && node.cluster().quorum()) {
      Duration left = until.minus(sim.timeline().now());
      Command relax =
          new Command.Relax(left.isNegative() ? Duration.ZERO : left, true, instance.site());
      submitted = new Submission(node, sim.submit(node, instance.plan(), relax));
    }
    sim.timeline().after(POLL_INTERVAL, this::poll);
  }

  private static boolean isAnswered(CompletableFuture<Reply> reply) {
    return reply.isDone()
        && !reply.isCompletedExceptionally()
        && reply.join().kind() != Reply.Kind.REFUSED;
  }
}
