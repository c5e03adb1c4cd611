package io.fenceline.engine.leader;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.plan.NodeName;
import io.fenceline.engine.api.Upkeep;
import io.fenceline.engine.mirror.Roster;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Report;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the store's size bounded. With nothing to do, it asks the store nothing. */
final class Housekeeper {
  private static final Logger LOG = LoggerFactory.getLogger(Housekeeper.class);

  private final Term term;
  private final Upkeep upkeep;
  private final HistoryTrimmer history;
  private long lastRevision;
  private long compacted;
  private boolean refused;

  Housekeeper(Term term, Upkeep upkeep) {
    this.term = term;
    this.upkeep = upkeep;
    this.history = new HistoryTrimmer(term, upkeep);
  }

  void start() {
    lastRevision = term.mirror().revision();
    term.loop().after(upkeep.every(), this::round);
  }

  private void round() {
    if (term.hasCurrentView()) {
      compact();
      history.trim();
      forgetNodes();
    }
    start();
  }

  /** What is left lets a slow scan finish, and a watch that is a little behind catch up. */
  private void compact() {
    long upTo = Math.min(lastRevision, term.mirror().revision() - upkeep.revisions());
    if (!upkeep.compact() || upTo <= 0 || upTo == compacted) {
      return;
    }
    term.loop()
        .when(
            term.ports().store().compact(upTo),
            done -> {
              compacted = upTo;
              refused = false;
            },
            cause -> {
              if (!refused) {
                LOG.warn(
                    "the store was not compacted, and grows until it is: {}. If something else compacts it, use --no-compact",
                    cause);
              }
              refused = true;
            });
  }

  private void forgetNodes() {
    Roster roster = term.mirror().roster();
    roster
        .nodes(term.loop().now())
        .forEach(
            (node, facts) -> {
              Roster.Sign last = requireNonNull(roster.reports().get(node));
              if (facts.silence().compareTo(upkeep.forgetAfter()) > 0
                  && !isNamed(node)
                  && !knowsMore(last.value())) {
                term.commit(
                    List.of(last.stored().unchanged()),
                    List.of(
                        last.stored().deleted(), new Transaction.Write(Keys.member(node), null)),
                    result -> {
                      if (result instanceof CommitResult.Committed) {
                        LOG.info("node {} is forgotten: it is silent, and no plan names it", node);
                      }
                    });
              }
            });
  }

  private boolean isNamed(NodeName node) {

    // A plan that cannot be read may name any node.
    return term.mirror().plansAfter(null).stream().anyMatch(entry -> entry.fault().isPresent())
        || term.mirror()
            .definitions()
            .flatMap(plan -> plan.sites().values().stream())
            .anyMatch(site -> site.node().equals(node));
  }

  /** Its report may be the last trace of a generation that the store has lost. */
  private boolean knowsMore(Report report) {
    return report.remembered().entrySet().stream()
        .anyMatch(
            mark ->
                mark.getValue()
                    .isAheadOf(
                        term.mirror().plan(mark.getKey()).state().orElse(null),
                        term.mirror().roster().storeId()));
  }
}
