package io.fenceline.lab.sites;

import io.fenceline.lab.support.TestFiles;
import io.fenceline.lab.support.Workspace;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A timer on a site's power lead: an exec dead-man switch. It counts in the test's JVM, so nothing
 * that happens to the site's processes or network stops it.
 */
public final class PowerTimer implements AutoCloseable {
  private static final String PROGRAM =
      """
      #!/bin/sh
      cd "$2" || exit
      case $1 in
        arm) echo "$FENCELINE_EXPIRES_SECONDS" >>renewals && : >running ;;
        renew) [ -f running ] && echo "$FENCELINE_EXPIRES_SECONDS" >>renewals ;;
        disarm) rm -f running ;;
        *) exit 3 ;;
      esac
      """;

  private final Site site;
  private final Path directory;
  private final ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
  private int renewalsSeen;
  private long dueNanos;
  private final AtomicInteger firings = new AtomicInteger();
  private volatile Runnable powerOffListener = () -> {};

  public PowerTimer(Site site, Workspace workspace) {
    this.site = site;
    this.directory = TestFiles.directory(workspace.root().resolve(site.name() + "-timer"));
    workspace.program("power-timer", PROGRAM);
    var unused = clock.scheduleWithFixedDelay(this::tick, 0, 20, TimeUnit.MILLISECONDS);
  }

  /** One more item for the site's targets. */
  public String yaml(Duration expiry) {
    return "      - {name: dog, role: deadman, driver: exec, with: {command: power-timer, args: [\"%s\"], expires_seconds: %d}}\n"
        .formatted(directory, expiry.toSeconds());
  }

  /** The listener runs before the timer cuts the power of a host that is up. */
  public void onPowerOff(Runnable listener) {
    powerOffListener = listener;
  }

  boolean isRunning() {
    return Files.exists(directory.resolve("running"));
  }

  public int firings() {
    return firings.get();
  }

  private void tick() {
    // Before the renewals are read, since arming writes them first.
    boolean running = isRunning();
    long now = System.nanoTime();
    var renewals = TestFiles.read(directory.resolve("renewals")).lines().toList();
    if (renewals.size() > renewalsSeen) {
      renewalsSeen = renewals.size();
      dueNanos = now + TimeUnit.SECONDS.toNanos(Long.parseLong(renewals.get(renewalsSeen - 1)));
    } else if (running && now - dueNanos >= 0) {
      if (site.host.isUp()) {
        powerOffListener.run();
      }
      site.cutPower();
      TestFiles.delete(directory.resolve("running"));
      firings.incrementAndGet();
    }
  }

  @Override
  public void close() {
    clock.shutdownNow();
  }
}
