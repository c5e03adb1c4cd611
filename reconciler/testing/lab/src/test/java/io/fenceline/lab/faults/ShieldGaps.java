package io.fenceline.lab.faults;

import io.fenceline.lab.faults.Event.ShieldGap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Records from when a host's firewall was emptied until its kernel is seen to hold a shield. */
final class ShieldGaps {
  private final Recorder recorder;
  private final Map<String, Long> openSince = new ConcurrentHashMap<>();

  ShieldGaps(Recorder recorder) {
    this.recorder = recorder;
  }

  void open(String site) {
    if (openSince.containsKey(site)) {
      close(site);
    }
    openSince.put(site, recorder.now());
  }

  /** A flush or a boot cannot come between the look and the record: all three hold the power. */
  void look(LabMachine machine) {
    if (openSince.containsKey(machine.name())) {
      machine.ifUp(
          () -> {
            if (machine.site().isShielded()) {
              close(machine.name());
            }
          });
    }
  }

  void closeAll() {
    List.copyOf(openSince.keySet()).forEach(this::close);
  }

  private void close(String site) {
    recorder.add(new ShieldGap(site, recorder.since(openSince.remove(site))));
  }
}
