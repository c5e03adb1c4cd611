package io.fenceline.engine.cluster;

import io.fenceline.engine.mirror.Feed;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Report;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Identity;
import io.fenceline.engine.support.Loop;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes a node's reports, for as long as it holds its name. */
public final class Reporter {
  private static final Logger LOG = LoggerFactory.getLogger(Reporter.class);

  private final Store store;
  private final Loop loop;
  private final Identity self;
  private final Feed feed;
  private final Supplier<Report> report;
  private final Runnable onNameLost;
  private final Alarm next;
  private boolean reporting;
  private volatile @Nullable String trouble;

  public Reporter(
      Store store,
      Loop loop,
      Identity self,
      Feed feed,
      Supplier<Report> report,
      Runnable onNameLost) {
    this.store = store;
    this.loop = loop;
    this.self = self;
    this.feed = feed;
    this.report = report;
    this.onNameLost = onNameLost;
    this.next = new Alarm(loop, this::send);
  }

  /** Starts reporting, unless it has. */
  public void start() {
    if (!reporting) {
      reporting = true;
      send();
    }
  }

  /** Why the last report was not acknowledged. Any thread may ask. */
  public Optional<String> trouble() {
    return Optional.ofNullable(trouble);
  }

  // It does not wait for the last one, which may be stuck at a frozen member.
  private void send() {
    Report current = report.get();
    next.set(current.interval());
    Transaction write =
        new Transaction(
            List.of(self.holdsName()), List.of(Codec.put(Keys.report(self.name()), current)));
    loop.when(store.commit(write), this::answered);
  }

  private void answered(CommitResult result) {
    if (result instanceof CommitResult.Committed committed) {
      trouble = null;
      feed.expect(committed.revision());
    } else if (result instanceof CommitResult.Unknown unknown) {
      if (trouble == null) {
        LOG.warn("reports are not reaching the store: {}", unknown.cause());
      }
      trouble = unknown.cause();
    } else if (reporting) {
      reporting = false;
      next.cancel();
      onNameLost.run();
    }
  }
}
