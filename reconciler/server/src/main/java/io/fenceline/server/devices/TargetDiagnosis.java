package io.fenceline.server.devices;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadman;
import io.fenceline.driver.Device;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Transience;
import io.fenceline.engine.port.Diagnosis;
import io.fenceline.model.plan.Target;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds, for the doctor, the first thing that would keep this node from operating a target: a
 * missing secret, a missing program, or a device that does not answer. It changes nothing.
 */
final class TargetDiagnosis {
  /** Bounds a node's answer, which has to fit in one record. */
  private static final int MAX_SECRETS_NAMED = 4;

  private TargetDiagnosis() {}

  static Diagnosis diagnose(Device device, Target target, Call call, SecretRedactor host) {
    List<String> secrets =
        secretsIn(target.settings().values())
            .distinct()
            .flatMap(name -> problemWith(name, host).stream())
            .limit(MAX_SECRETS_NAMED)
            .map(host::clean)
            .toList();
    if (!secrets.isEmpty()) {
      return new Diagnosis(Diagnosis.Kind.NO_SECRET, secrets, null, null);
    }
    try {
      device.findPrograms(call);
    } catch (DeviceException e) {
      return Diagnosis.of(Diagnosis.Kind.NO_PROGRAM, host.clean(e.getMessage()));
    }
    if (target.isDeadman() && device instanceof Deadman deadman) {
      Outcome outcome = deadman.rehearse(call);
      return Diagnosis.of(kindOf(outcome), host.clean(outcome.detail()));
    }
    Reading reading = device.check(call);
    if (reading.state() == FenceState.UNKNOWN) {
      return unreadable(reading.answered(), host.clean(reading.detail()));
    }
    Optional<Transience> transience =
        target.isRequiredFence() ? device.transience(call, reading) : Optional.empty();
    return new Diagnosis(
        Diagnosis.Kind.WORKS,
        List.of(host.clean(reading.detail())),
        transience
            .map(it -> new Transience(host.clean(it.cause()), host.clean(it.mend())))
            .orElse(null),
        null);
  }

  static Diagnosis unreadable(boolean answered, String detail) {
    return Diagnosis.of(answered ? Diagnosis.Kind.FAILING : Diagnosis.Kind.SILENT, detail);
  }

  /** Empty if the system will not list them. */
  static List<String> ownAddresses() {
    try {
      return NetworkInterface.networkInterfaces()
          .flatMap(NetworkInterface::inetAddresses)
          .filter(address -> !address.isLinkLocalAddress())
          .map(address -> address.getHostAddress().replaceFirst("%.*", ""))
          .limit(256)
          .toList();
    } catch (SocketException e) {
      return List.of();
    }
  }

  private static Diagnosis.Kind kindOf(Outcome rehearsal) {
    return switch (rehearsal.kind()) {
      case DONE -> Diagnosis.Kind.WORKS;
      case UNSUPPORTED -> Diagnosis.Kind.UNTRIED;
      case NO_ANSWER -> Diagnosis.Kind.SILENT;
      default -> Diagnosis.Kind.FAILING;
    };
  }

  /** Every secret in the settings. A check alone would miss those that only a fence needs. */
  private static Stream<String> secretsIn(@Nullable Object setting) {
    if (setting instanceof Map<?, ?> map) {
      return map.size() == 1 && map.get("secret") instanceof String name
          ? Stream.of(name)
          : map.values().stream().flatMap(TargetDiagnosis::secretsIn);
    }
    return setting instanceof List<?> list
        ? list.stream().flatMap(TargetDiagnosis::secretsIn)
        : Stream.empty();
  }

  private static Optional<String> problemWith(String secret, SecretRedactor host) {
    try {
      return host.secret(secret).isEmpty()
          ? Optional.of("the secret " + secret + " is empty")
          : Optional.empty();
    } catch (DeviceException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }
}
