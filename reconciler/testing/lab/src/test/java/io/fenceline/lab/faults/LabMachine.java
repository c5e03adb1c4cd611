package io.fenceline.lab.faults;

import io.fenceline.lab.sites.Host;
import io.fenceline.lab.sites.Site;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A site's host, or the witness. Its BMC and its dead-man switch may cut the power at any time. */
record LabMachine(Host host, @Nullable Site siteOrNull) {
  String name() {
    return host.node().name();
  }

  Site site() {
    return Objects.requireNonNull(siteOrNull, "the witness is no site");
  }

  String network() {
    return siteOrNull == null ? host.address() : siteOrNull.subnet();
  }

  /** Empty if the host is down. Its power does not change meanwhile. */
  <T> Optional<T> whileUp(Supplier<Optional<T>> action) {
    synchronized (powerSwitch()) {
      return host.isUp() ? action.get() : Optional.empty();
    }
  }

  /** Returns whether the host was up. */
  boolean ifUp(Runnable action) {
    synchronized (powerSwitch()) {
      boolean up = host.isUp();
      if (up) {
        action.run();
      }
      return up;
    }
  }

  void cutPower() {
    if (siteOrNull == null) {
      host.halt();
    } else {
      siteOrNull.cutPower();
    }
  }

  /** Does nothing to a host that is up. */
  void powerOn() {
    synchronized (powerSwitch()) {
      if (host.isUp()) {
        return;
      }
      if (siteOrNull == null) {
        host.boot();
        host.startNode();
      } else {
        siteOrNull.powerOn();
      }
    }
  }

  /** Does nothing to a host that is up. */
  void powerOnWithoutNode() {
    synchronized (powerSwitch()) {
      if (!host.isUp()) {
        site().powerOnWithoutNode();
      }
    }
  }

  /** Empty until the launcher script has become the JVM. */
  Optional<ProcessHandle> node() {
    return Optional.of(host.node().jvm())
        .filter(jvm -> jvm.info().arguments().map(List::of).orElse(List.of()).contains("-jar"));
  }

  void ensureNode() {
    ifUp(
        () -> {
          if (!host.node().isRunning()) {
            host.startNode();
          }
        });
  }

  void ensureEtcd() {
    ifUp(
        () -> {
          if (host.etcd().isEmpty()) {
            host.startEtcd();
          }
        });
  }

  /** As a service manager would: in whatever shape its directory has, unless its gate refuses. */
  void ensurePostgres() {
    ifUp(
        () -> {
          if (site().db().processes().isEmpty()) {
            site().db().launch();
          }
        });
  }

  private Object powerSwitch() {
    return siteOrNull == null ? host : siteOrNull;
  }
}
