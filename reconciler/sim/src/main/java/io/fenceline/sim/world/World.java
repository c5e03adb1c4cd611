package io.fenceline.sim.world;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.plan.SiteName;
import io.fenceline.sim.time.Timeline;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The sites, and the clients that write to whichever database lets them. */
public final class World {
  private static final Duration WRITE_EVERY = Duration.ofMillis(250);
  private static final Duration REPLICATION_DELAY = Duration.ofMillis(40);

  private final Timeline timeline;
  private final Map<SiteName, Host> hosts = new TreeMap<>();
  private long writes;

  /** The first site runs the primary, and the others follow it. */
  public World(Timeline timeline, List<SiteName> sites) {
    this.timeline = timeline;
    sites.forEach(
        site ->
            hosts.put(
                site,
                new Host(site, timeline, new Database(site.equals(sites.get(0)), sites.get(0)))));
    timeline.every(WRITE_EVERY, this::write);
  }

  public Host host(SiteName site) {
    return requireNonNull(hosts.get(site), site.value());
  }

  public List<Host> hosts() {
    return List.copyOf(hosts.values());
  }

  /**
   * Whether packets pass; null stands for the witness, which is never cut off from a site that is
   * not.
   */
  boolean connects(@Nullable Host from, Host to) {
    return to.equals(from) || (!to.isPartitioned() && (from == null || !from.isPartitioned()));
  }

  boolean isStreaming(Host standby) {
    Host source = host(standby.database().upstream());
    return !source.equals(standby)
        && connects(standby, source)
        && !standby.isPortShut()
        && !source.isPortShut()
        && standby.database().canStreamFrom(source.database());
  }

  private void write() {
    hosts.values().stream()
        .filter(Host::acceptsWrites)
        .forEach(host -> host.database().accept(++writes));
    timeline.after(
        REPLICATION_DELAY,
        () ->
            hosts
                .values()
                .forEach(
                    host -> {
                      if (isStreaming(host)) {
                        host.database().streamFrom(host(host.database().upstream()).database());
                      }
                    }));
  }
}
