package io.fenceline.drivers.haproxy;

import static java.util.stream.Collectors.joining;

import io.fenceline.driver.Call;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Transience;
import java.util.List;
import java.util.Optional;

/**
 * What a target closes and opens in each HAProxy: a {@link ServerFence} or an {@link AclShield}.
 */
interface TrafficBlock {
  /** The same for any two spellings of it. */
  String name();

  /** Throws if the call is for the other role. */
  void requireRole(Call call);

  Reading read(HaproxyInstance instance, Call call);

  /** Turns new traffic away, and ends the sessions that are open now. */
  void close(HaproxyWorker worker, Call call);

  void open(HaproxyWorker worker);

  /** Why closing it would not outlast a restart. Only a fence is asked. */
  default Optional<Transience> transience(HaproxyInstance instance, Call call) {
    return Optional.empty();
  }

  /** The overall state when some processes or instances are open, and others are not. */
  FenceState whenPartlyOpen();

  /** Fenced only if every reading is. */
  default Reading combine(List<Reading> readings) {
    if (readings.stream().allMatch(reading -> reading.state() == FenceState.FENCED)) {
      return Reading.fenced(readings.stream().allMatch(Reading::durable), details(readings));
    }
    List<Reading> lacking =
        readings.stream().filter(reading -> reading.state() != FenceState.FENCED).toList();
    long open =
        lacking.stream().filter(reading -> reading.state() == FenceState.NOT_FENCED).count();
    FenceState state =
        open == readings.size()
            ? FenceState.NOT_FENCED
            : open > 0 ? whenPartlyOpen() : FenceState.UNKNOWN;
    return new Reading(
        state, false, lacking.stream().anyMatch(Reading::answered), details(lacking));
  }

  private static String details(List<Reading> readings) {
    return readings.stream().map(Reading::detail).distinct().collect(joining("; "));
  }
}
