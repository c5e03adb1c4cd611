package io.fenceline.drivers.address;

import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressString;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.DeviceJson;
import io.fenceline.drivers.support.Subprocess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * The addresses and neighbours of the node's host, through the programs ip and arping.
 *
 * @param launcher words to put before each, with which a test enters a network namespace
 */
record HostNetwork(List<String> launcher) {
  /** Room for the thousands of interfaces of a host that runs containers. */
  private static final int MAX_LISTING_BYTES = 16 << 20;

  /** Gratuitous ARPs, a second apart. */
  private static final int ANNOUNCEMENTS = 5;

  /**
   * An address on an interface.
   *
   * @param linkUp whether the interface is up and has a carrier
   * @param tentative whether it is an IPv6 address that cannot be used yet
   * @param duplicate whether the kernel found it on another host, and so leaves it tentative
   */
  record AssignedAddress(
      String device,
      boolean linkUp,
      IPAddress address,
      int prefixLength,
      boolean tentative,
      boolean duplicate) {
    boolean hasSubnet() {
      return prefixLength < address.getBitCount();
    }

    boolean subnetContains(IPAddress other) {
      return address.toPrefixBlock(prefixLength).contains(other);
    }
  }

  void requirePrograms(IPAddress address) {
    Subprocess.require("ip");
    Subprocess.require(address.isIPv4() ? "arping" : "tee");
  }

  List<AssignedAddress> addresses(Deadline deadline) {
    List<AssignedAddress> found = new ArrayList<>();
    for (JsonNode link : list(deadline, "address", "show")) {
      boolean up =
          link.path("flags").valueStream().map(DeviceJson::text).anyMatch("LOWER_UP"::equals);
      for (JsonNode entry : link.path("addr_info")) {
        IPAddress address = new IPAddressString(DeviceJson.text(entry.path("local"))).getAddress();
        if (entry.has("local") && address != null) {
          found.add(
              new AssignedAddress(
                  DeviceJson.text(link.path("ifname")),
                  up,
                  address,
                  entry.path("prefixlen").asInt(),
                  entry.has("tentative"),
                  entry.has("dadfailed")));
        }
      }
    }
    return found;
  }

  /**
   * Adds an address that the host does not choose as a source. An IPv4 address with no subnet is on
   * no route, and an IPv6 address with no preferred lifetime is deprecated.
   */
  void add(IPAddress address, String device, Deadline deadline) {
    if (address.isIPv4()) {
      run("ip", deadline, "", "address", "add", alone(address), "dev", device);
      return;
    }
    // With this setting, the kernel advertises an address once its search for a duplicate has
    // ended. It would not advertise one that is added with nodad.
    run("tee", deadline, "1", "/proc/sys/net/ipv6/conf/" + device + "/ndisc_notify");
    run("ip", deadline, "", "address", "add", alone(address), "dev", device, "preferred_lft", "0");
  }

  void remove(AssignedAddress assigned, Deadline deadline) {
    run("ip", deadline, "", "address", "del", alone(assigned.address()), "dev", assigned.device());
  }

  /** Tells the segment that this host has an IPv4 address. It takes several seconds. */
  void announce(IPAddress address, String device) {
    Deadline deadline = Deadline.after(Duration.ofSeconds(ANNOUNCEMENTS + 30));
    run(
        "arping",
        deadline,
        "",
        "-q",
        "-U",
        "-c",
        String.valueOf(ANNOUNCEMENTS),
        "-I",
        device,
        address.toCanonicalString());
  }

  /** Has the kernel forget who has an address, and ask the segment. It does not wait. */
  void askForNeighbour(IPAddress address, String device, Deadline deadline) {
    String text = address.toCanonicalString();
    run("ip", deadline, "", "neigh", "flush", "to", text, "dev", device, "nud", "all");
    run("ip", deadline, "", "neigh", "replace", text, "dev", device, "use");
  }

  /** The hardware address that has answered for an address. */
  Optional<String> neighbour(IPAddress address, String device, Deadline deadline) {
    return list(deadline, "neigh", "show", "to", address.toCanonicalString(), "dev", device)
        .valueStream()
        .map(entry -> DeviceJson.text(entry.path("lladdr")))
        .filter(hardware -> !hardware.isEmpty())
        .findFirst();
  }

  private static String alone(IPAddress address) {
    return address.toCanonicalString() + "/" + address.getBitCount();
  }

  private JsonNode list(Deadline deadline, String... arguments) {
    String[] words = Stream.concat(Stream.of("-json"), Stream.of(arguments)).toArray(String[]::new);
    try {
      return JsonMapper.shared().readTree(run("ip", deadline, "", words));
    } catch (JacksonException e) {
      throw new DeviceException("the output of ip " + arguments[0] + " is not JSON");
    }
  }

  private String run(String program, Deadline deadline, String input, String... arguments) {
    List<String> words = new ArrayList<>(launcher);
    words.add(Subprocess.require(program).toString());
    words.addAll(List.of(arguments));
    Subprocess.Result result =
        new Subprocess(program, words)
            .env("LC_ALL", "C")
            .input(input)
            .maxOutputBytes(MAX_LISTING_BYTES)
            .run(deadline);
    if (result.exit() != 0 && result.err().matches("(?s).*(not permitted|Permission denied).*")) {
      throw new ConfigurationException(result.summary() + "; run the node as root");
    }
    return result.orThrow();
  }
}
