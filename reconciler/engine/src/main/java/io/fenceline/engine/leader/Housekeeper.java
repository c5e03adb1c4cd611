package io.fenceline.engine.leader;

import static java.util.Objects.requireNonNull;

import io.fenceline.engine.api.HousekeepingConfig;
import io.fenceline.engine.mirror.ClusterMembers;
import io.fenceline.engine.mirror.CredentialIndex;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.model.plan.NodeName;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the store's size bounded, on the leader. It deletes old replies, compacts etcd, trims
 * history, and forgets nodes and tokens that are long gone. It works from the mirror, so it makes
 * no store call while there is nothing to do.
 */
final class Housekeeper {
  private static final Logger LOG = LoggerFactory.getLogger(Housekeeper.class);
  private static final Duration REPLY_RETENTION = Duration.ofSeconds(60);
  private static final Duration REPLY_SWEEP_INTERVAL = Duration.ofSeconds(10);
  private static final Duration EXPIRED_TOKEN_RETENTION = Duration.ofDays(30);
  private static final int MAX_DELETIONS_PER_COMMIT = 100;

  private final LeaderTerm term;
  private final HousekeepingConfig housekeeping;
  private final HistoryTrimmer history;
  private long lastRevision;
  private long compacted;
  private boolean compactionFailed;

  Housekeeper(LeaderTerm term, HousekeepingConfig housekeeping) {
    this.term = term;
    this.housekeeping = housekeeping;
    this.history = new HistoryTrimmer(term, housekeeping);
  }

  void start() {
    deleteOldReplies();
    scheduleRound();
  }

  /** Deletes the replies and node queries that no client is waiting for any more. */
  private void deleteOldReplies() {
    List<Transaction.Write> old =
        Stream.<Seen<?>>concat(term.mirror().replies().stream(), term.mirror().queries().all())
            .filter(reply -> term.loop().since(reply.at()).compareTo(REPLY_RETENTION) > 0)
            .limit(MAX_DELETIONS_PER_COMMIT)
            .map(reply -> reply.stored().deleted())
            .toList();
    if (old.isEmpty()) {
      term.loop().after(REPLY_SWEEP_INTERVAL, this::deleteOldReplies);
    } else {
      term.commit(List.of(), old, result -> term.loop().retry(this::deleteOldReplies));
    }
  }

  private void scheduleRound() {
    lastRevision = term.mirror().revision();
    term.loop().after(housekeeping.interval(), this::round);
  }

  private void round() {
    if (term.hasCurrentView()) {
      compact();
      history.trim();
      forgetNodes();
      deleteOldCredentials();
    }
    scheduleRound();
  }

  /**
   * Keeps the newest revisions, so that a slow scan can finish and a lagging watch can catch up.
   */
  private void compact() {
    long upTo = Math.min(lastRevision, term.mirror().revision() - housekeeping.keepRevisions());
    if (!housekeeping.compact() || upTo <= 0 || upTo == compacted) {
      return;
    }
    term.loop()
        .when(
            term.ports().store().compact(upTo),
            done -> {
              compacted = upTo;
              compactionFailed = false;
            },
            cause -> {
              if (!compactionFailed) {
                LOG.warn(
                    "the store was not compacted, and grows until it is: {}. If something else compacts it, use --no-compact",
                    cause);
              }
              compactionFailed = true;
            });
  }

  private void forgetNodes() {
    ClusterMembers members = term.mirror().members();
    members
        .nodes(term.loop().now())
        .forEach(
            (node, facts) -> {
              ClusterMembers.SeenHeartbeat last = requireNonNull(members.heartbeats().get(node));
              if (facts.silence().compareTo(housekeeping.forgetNodeAfter()) > 0
                  && !isNamedByAPlan(node)
                  && !isAheadOfStore(last.value())) {
                term.commit(
                    List.of(last.stored().unchanged()),
                    List.of(
                        last.stored().deleted(),
                        new Transaction.Write(StoreKeys.member(node), null)),
                    result -> {
                      if (result instanceof CommitResult.Committed) {
                        LOG.info("node {} is forgotten: it is silent, and no plan names it", node);
                      }
                    });
              }
            });
  }

  /** Deletes the tokens that expired long ago, and what forgotten nodes published. */
  private void deleteOldCredentials() {
    CredentialIndex credentials = term.mirror().credentials();
    Set<NodeName> nodes = term.mirror().members().heartbeats().keySet();
    Instant longAgo = term.loop().wallClock().minus(EXPIRED_TOKEN_RETENTION);
    List<Transaction.Write> old =
        Stream.<Stored<?>>concat(
                credentials.issued().values().stream()
                    .filter(issued -> issued.value().token().isExpiredAt(longAgo)),
                credentials
                    .published()
                    .filter(record -> !nodes.contains(StoreKeys.publisherOf(record.key()))))
            .limit(MAX_DELETIONS_PER_COMMIT)
            .map(Stored::deleted)
            .toList();
    if (!old.isEmpty()) {
      term.commit(List.of(), old, result -> {});
    }
  }

  private boolean isNamedByAPlan(NodeName node) {
    // A plan that cannot be read may name any node.
    return term.mirror().plansAfter(null).stream().anyMatch(entry -> entry.fault().isPresent())
        || term.mirror()
            .definitions()
            .flatMap(plan -> plan.sites().values().stream())
            .anyMatch(site -> site.node().equals(node));
  }

  /**
   * Such a heartbeat must be kept. It may be the only record of a generation that the store has
   * lost.
   */
  private boolean isAheadOfStore(Heartbeat heartbeat) {
    return heartbeat.remembered().entrySet().stream()
        .anyMatch(
            mark ->
                mark.getValue()
                    .isAheadOf(
                        term.mirror().plan(mark.getKey()).state().orElse(null),
                        term.mirror().members().storeId()));
  }
}
