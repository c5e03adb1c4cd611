package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Upstream;
import io.fenceline.drivers.support.Deadlines;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Asks the plan's other servers which slot each uses and how much WAL it has. That needs only the
 * replication login. A login costs a process, so they are asked only after something has changed.
 */
final class SlotPeers {
  private static final Duration TIMEOUT = Duration.ofSeconds(3);
  private static final Duration SLOW_INTERVAL = Duration.ofSeconds(30);

  /**
   * @param slot its {@code primary_slot_name}, or empty
   * @param position the end of its WAL, if it is on this server's timeline
   */
  record Answer(String slot, Optional<Lsn> position) {}

  private final PostgresInstance instance;
  private final Map<String, Answer> answers = new HashMap<>();
  private Object lastSituation = "";
  private long lastSegment = -1;
  private Deadline nextSlowRound = Deadline.after(Duration.ZERO);

  SlotPeers(PostgresInstance instance) {
    this.instance = instance;
  }

  /** The latest answers, by site. A site that did not answer when last asked is left out. */
  Map<String, Answer> answers(Call call, List<Upstream> peers, LocalSlots local) {
    Object situation =
        List.of(
            call.generation(),
            peers,
            local.ownSlot(),
            local.senders(),
            local.physical().keySet(),
            local.state().receiver().map(ServerState.Receiver::pid),
            local.failover().isEmpty());
    long segment = local.segmentOf(local.state().end());
    boolean hasSlots = !local.physical().isEmpty() || !local.failover().isEmpty();
    boolean moved = segment != lastSegment;
    boolean silent = hasSlots && answers.size() < peers.size();
    List<Upstream> due = List.of();
    if (!situation.equals(lastSituation) || (nextSlowRound.expired() && (moved || silent))) {
      due = peers;
      nextSlowRound = Deadline.after(SLOW_INTERVAL);
    } else if (local.state().inRecovery() && !local.physical().isEmpty()) {
      due = peers.stream().filter(peer -> isBehind(peer, local, segment)).toList();
    }
    answers.keySet().retainAll(peers.stream().map(Upstream::site).toList());
    for (Upstream peer : due) {
      answers.remove(peer.site());
      ask(call, peer, peers.size(), local).ifPresent(answer -> answers.put(peer.site(), answer));
    }
    if (due.size() == peers.size()) {
      lastSegment = segment;
    }
    lastSituation = situation;
    return Map.copyOf(answers);
  }

  /** Whether a newer position could release some WAL on this standby. */
  private boolean isBehind(Upstream peer, LocalSlots local, long segment) {
    return Optional.ofNullable(answers.get(peer.site()))
        .filter(answer -> answer.position().map(at -> local.segmentOf(at) < segment).orElse(true))
        .isPresent();
  }

  private Optional<Answer> ask(Call call, Upstream peer, int peers, LocalSlots local) {
    // Without a host, the link leads to the server that this one follows or last followed.
    if (peers > 1
        && peer.settings().optionalText("host").isEmpty()
        && !peer.equals(call.upstream())) {
      return Optional.empty();
    }
    Deadline deadline = Deadlines.cappedAt(Deadlines.share(call.deadline(), peers + 1), TIMEOUT);
    try {
      Call toPeer =
          new Call(
              call.plan(),
              call.site(),
              call.target(),
              call.generation(),
              deadline,
              peer,
              null,
              call.group());
      UpstreamServer server =
          UpstreamServer.of(
              instance, ReplicationLink.current(instance, toPeer).conninfo(), deadline);
      String slot = server.replication().query(deadline, "SHOW primary_slot_name").get(0);
      WalHistory theirs = server.historyInAnyRole(deadline);
      WalHistory own = instance.server().wal(local.state(), deadline).history();
      return theirs.systemId().equals(own.systemId())
          ? Optional.of(
              new Answer(
                  SlotRecord.isSlotName(slot) ? slot : "",
                  Optional.of(theirs.end()).filter(end -> theirs.timeline() == own.timeline())))
          : Optional.empty();
    } catch (DeviceException downOrRefused) {
      // The site's readiness reports an outage, and the doctor a refused login.
      return Optional.empty();
    }
  }
}
