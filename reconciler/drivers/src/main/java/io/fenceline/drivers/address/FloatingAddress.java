package io.fenceline.drivers.address;

import inet.ipaddr.IPAddress;
import io.fenceline.driver.Call;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.RouteDestination;
import io.fenceline.driver.RouteReading;
import io.fenceline.driver.RouteReading.Pointing;
import io.fenceline.driver.SiteRoute;
import io.fenceline.drivers.address.HostNetwork.AssignedAddress;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.DeviceText;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * An address that the kernel keeps until it is withdrawn or the host reboots.
 *
 * <p>It is never taken while another host answers for it, even after a fence. That host may be a
 * stranger whose address the plan names by mistake. If it is the old owner, both hosts would answer
 * every ARP request, and clients would reach either at random.
 */
final class FloatingAddress implements SiteRoute {
  /** The segment is asked twice, in case a packet is lost. */
  private static final int PROBES = 2;

  private static final Duration PROBE_WAIT = Duration.ofMillis(40);
  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(10);

  /** How long one call waits for the old owner to withdraw the address. */
  private static final Duration HANDOVER_WAIT = Duration.ofSeconds(1);

  /** By default the kernel looks for a duplicate of an IPv6 address for up to 2 s. */
  private static final Duration TENTATIVE_WAIT = Duration.ofSeconds(10);

  /** An arping that cannot work fails at once. */
  private static final Duration ANNOUNCEMENT_START = Duration.ofSeconds(1);

  private final HostNetwork network;
  private final IPAddress address;
  private final @Nullable String chosenDevice;

  /** The gratuitous ARPs, which go on for some seconds after a call. */
  private volatile @Nullable Future<?> announcement;

  FloatingAddress(HostNetwork network, IPAddress address, @Nullable String chosenDevice) {
    this.network = network;
    this.address = address;
    this.chosenDevice = chosenDevice;
  }

  @Override
  public void findPrograms(Call call) {
    network.requirePrograms(address);
  }

  @Override
  public Reading check(Call call) {
    return DeviceErrors.catchAsReading(
        () -> {
          List<AssignedAddress> all = network.addresses(call.deadline());
          return Reading.notFenced(
              own(all)
                  .map(this::describe)
                  .orElseGet(() -> address + " would go on " + deviceToUse(all)));
        });
  }

  @Override
  public RouteReading readRoute(Call call, RouteDestination destination) {
    AssignedAddress own = own(network.addresses(call.deadline())).orElse(null);
    if (own == null) {
      return new RouteReading(Pointing.ELSEWHERE, false, absent());
    }
    Optional<String> fault = announcementFailure(Duration.ZERO).or(() -> fault(own));
    return new RouteReading(
        fault.isEmpty() ? Pointing.THERE : Pointing.ELSEWHERE, false, fault.orElse(describe(own)));
  }

  @Override
  public Outcome point(Call call, RouteDestination destination) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          Deadline deadline = call.deadline();
          network.requirePrograms(address);
          List<AssignedAddress> all = network.addresses(deadline);
          String device = own(all).map(AssignedAddress::device).orElseGet(() -> deviceToUse(all));
          Optional<AssignedAddress> unusable = own(all).filter(AssignedAddress::duplicate);
          unusable.ifPresent(assigned -> network.remove(assigned, deadline));
          if (own(all).isEmpty() || unusable.isPresent()) {
            requireUnused(device, deadline);
            network.add(address, device, deadline);
          }
          Optional<AssignedAddress> added =
              Deadlines.pollFor(
                  waitLimit(deadline, TENTATIVE_WAIT),
                  SHORTEST_PAUSE,
                  () -> own(network.addresses(deadline)),
                  now -> now.filter(own -> own.tentative() && !own.duplicate()).isEmpty());
          if (added.isEmpty()) {
            return Outcome.failed(absent() + ", though it was added");
          }
          return fault(added.get())
              .or(() -> announce(device))
              .map(Outcome::failed)
              .orElse(Outcome.done(describe(added.get())));
        });
  }

  @Override
  public Outcome withdraw(Call call) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          stopAnnouncing();
          Optional<AssignedAddress> own = own(network.addresses(call.deadline()));
          if (own.isPresent()) {
            network.remove(own.get(), call.deadline());
            own = own(network.addresses(call.deadline()));
          }
          return own.map(left -> Outcome.failed(describe(left) + ", though it was removed"))
              .orElse(Outcome.done(absent()));
        });
  }

  @Override
  public void close() {
    stopAnnouncing();
  }

  /**
   * Refuses an address with a subnet: it is the host's own, and withdrawing it could cut it off.
   */
  private Optional<AssignedAddress> own(List<AssignedAddress> all) {
    List<AssignedAddress> found = all.stream().filter(a -> a.address().equals(address)).toList();
    for (AssignedAddress assigned : found) {
      if (assigned.hasSubnet()) {
        throw new ConfigurationException(
            "%s/%d is part of this host's own configuration of %s: remove it there, or choose a free address"
                .formatted(address, assigned.prefixLength(), assigned.device()));
      }
    }
    return found.stream().findFirst();
  }

  /** The interface must have a link, or the search for a duplicate would prove nothing. */
  private String deviceToUse(List<AssignedAddress> all) {
    AssignedAddress beside =
        all.stream()
            .filter(other -> other.address().isIPv4() == address.isIPv4())
            .filter(
                other ->
                    chosenDevice == null
                        ? other.subnetContains(address)
                        : other.device().equals(chosenDevice))
            .max(
                Comparator.comparing(AssignedAddress::linkUp)
                    .thenComparingInt(AssignedAddress::prefixLength))
            .orElseThrow(
                () ->
                    new ConfigurationException(
                        chosenDevice == null
                            ? "no subnet of this host contains " + address + ": set with.interface"
                            : "this host has no interface %s with an IPv%d address of its own"
                                .formatted(chosenDevice, address.isIPv4() ? 4 : 6)));
    if (!beside.linkUp()) {
      throw new DeviceException(beside.device() + " has no link");
    }
    return beside.device();
  }

  private void requireUnused(String device, Deadline deadline) {
    Optional<String> user =
        Deadlines.pollFor(
            waitLimit(deadline, HANDOVER_WAIT),
            SHORTEST_PAUSE,
            () -> probe(device, deadline),
            Optional::isEmpty);
    if (user.isPresent()) {
      throw new DeviceException(
          "the host with the hardware address %s still answers for %s: remove the address there, or power that host off"
              .formatted(DeviceText.quote(user.get()), address));
    }
  }

  private Optional<String> probe(String device, Deadline deadline) {
    Optional<String> user = Optional.empty();
    for (int i = 0; i < PROBES && user.isEmpty(); i++) {
      network.askForNeighbour(address, device, deadline);
      try {
        Thread.sleep(PROBE_WAIT.toMillis());
      } catch (InterruptedException e) {
        throw Deadlines.interrupted();
      }
      user = network.neighbour(address, device, deadline);
    }
    return user;
  }

  /**
   * Starts the gratuitous ARPs. A failure shows in the next reading, and the call that follows it
   * waits long enough to report the cause.
   */
  private Optional<String> announce(String device) {
    if (!address.isIPv4()) {
      return Optional.empty();
    }
    boolean failedBefore = announcementFailure(Duration.ZERO).isPresent();
    stopAnnouncing();
    FutureTask<Boolean> task = new FutureTask<>(() -> network.announce(address, device), true);
    announcement = task;
    Thread thread = new Thread(task, "fenceline-arping");
    thread.setDaemon(true);
    thread.start();
    return failedBefore ? announcementFailure(ANNOUNCEMENT_START) : Optional.empty();
  }

  private Optional<String> announcementFailure(Duration wait) {
    Future<?> latest = announcement;
    try {
      if (latest != null) {
        latest.get(wait.toNanos(), TimeUnit.NANOSECONDS);
      }
      return Optional.empty();
    } catch (TimeoutException | CancellationException notFailed) {
      return Optional.empty();
    } catch (ExecutionException e) {
      String why = DeviceText.messageOf(Objects.requireNonNull(e.getCause()));
      return Optional.of(address + " could not be announced: " + why);
    } catch (InterruptedException e) {
      throw Deadlines.interrupted();
    }
  }

  private void stopAnnouncing() {
    Future<?> latest = announcement;
    announcement = null;
    if (latest != null) {
      latest.cancel(true);
    }
  }

  private Optional<String> fault(AssignedAddress own) {
    if (!own.linkUp()) {
      return Optional.of(describe(own) + ", which has no link");
    } else if (own.duplicate()) {
      return Optional.of(describe(own) + ", but another host had it too");
    }
    return own.tentative()
        ? Optional.of(describe(own) + ", and is still tentative")
        : Optional.empty();
  }

  private static Deadline waitLimit(Deadline deadline, Duration limit) {
    return Deadlines.cappedAt(Deadlines.justBefore(deadline), limit);
  }

  private String describe(AssignedAddress own) {
    return address + " is on " + own.device();
  }

  private String absent() {
    return "this host does not have " + address;
  }
}
