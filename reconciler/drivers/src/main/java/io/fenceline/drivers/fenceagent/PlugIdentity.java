package io.fenceline.drivers.fenceagent;

import io.fenceline.drivers.support.IpAddresses;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Builds a plug's canonical identity from its options, so that the validator notices two targets
 * for one plug.
 */
final class PlugIdentity {
  /** The options that may name the plug. The first that is given is the one that agents use. */
  static final List<String> PLUGS = List.of("key", "uuid", "plug", "nodename");

  /** These tell apart two plugs of one name. */
  private static final List<String> SCOPES =
      List.of(
          "auth_url",
          "cloud",
          "crn",
          "devices",
          "instance",
          "managed",
          "namespace",
          "project",
          "resourceGroup",
          "session_url",
          "status_file",
          "suborg",
          "subscriptionId",
          "switch",
          "systems_uri",
          "target",
          "vmware_datacenter",
          "zone");

  /** One device answers on several of these, and each is some agent's default. */
  private static final Set<String> USUAL_PORTS = Set.of("22", "23", "80", "161", "443", "623");

  private static final Map<String, String> OWN_PORTS =
      Map.of(
          "fence_amt", "16994",
          "fence_netio", "1234",
          "fence_powerman", "10101",
          "fence_pve", "8006",
          "fence_rsb", "3172");

  private PlugIdentity() {}

  static String of(FenceAgent agent, AgentOptions options) {
    List<String> parts = new ArrayList<>(List.of(agent.family()));
    options.plain("ip").ifPresent(address -> parts.add("ip=" + address(address)));
    options
        .plain("ipport")
        .map(PlugIdentity::withoutLeadingZeros)
        .filter(port -> !USUAL_PORTS.contains(port) && !port.equals(OWN_PORTS.get(agent.name())))
        .ifPresent(port -> parts.add("ipport=" + port));
    for (String name : SCOPES) {
      options
          .plain(name)
          .flatMap(value -> scope(name, value))
          .ifPresent(value -> parts.add(name + "=" + value));
    }
    PLUGS.stream()
        .flatMap(name -> options.plain(name).stream())
        .findFirst()
        .ifPresent(plug -> parts.add("plug=" + plug(plug)));
    return String.join(" ", parts);
  }

  private static String address(String text) {
    String bare = text.replaceAll("^\\[|]$", "");
    return bare.matches("[\\p{XDigit}.]*(:[\\p{XDigit}.]*){2,}")
        ? IpAddresses.canonical(bare)
        : bare.toLowerCase(Locale.ROOT).replaceFirst("\\.$", "");
  }

  /** Empty for a default. */
  private static Optional<String> scope(String name, String value) {
    return switch (name) {
      case "switch" -> Optional.of(withoutLeadingZeros(value)).filter(unit -> !unit.equals("1"));
      case "status_file" ->
          Optional.of(Path.of(value).normalize().toString())
              .filter(file -> !file.equals(DummyStatusFile.DEFAULT));
      case "devices" ->
          Optional.of(Stream.of(value.split(",", -1)).sorted().collect(Collectors.joining(",")));
      default -> Optional.of(value.replaceFirst("/+$", ""));
    };
  }

  /** Outlet numbers, reservation keys and UUIDs each have several spellings. */
  private static String plug(String text) {
    return text.matches("[\\p{XDigit}-]+")
        ? withoutLeadingZeros(text.toLowerCase(Locale.ROOT))
        : text;
  }

  private static String withoutLeadingZeros(String number) {
    return number.replaceFirst("^0+(?=\\p{XDigit}+$)", "");
  }
}
