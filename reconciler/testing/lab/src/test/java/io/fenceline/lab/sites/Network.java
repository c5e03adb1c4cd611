package io.fenceline.lab.sites;

import io.fenceline.testkit.netns.Namespaces;
import java.util.ArrayList;
import java.util.List;

/** One router, with a cable to every machine. Faults are rules in it that drop packets silently. */
public final class Network implements AutoCloseable {
  /** The test's own address, which no fault cuts off. */
  public static final String OPERATOR = "10.8.0.50";

  private static final String GATEWAY = "10.255.0.1";

  private final Namespaces router = Namespaces.create();
  private final List<Fault> faults = new ArrayList<>();

  public Network() {
    router.tune("ipv4/ip_forward", "1");
    // A machine with no power is silent, where a missing route would be an answer.
    router.ip("addr add " + GATEWAY + "/32 dev lo\nroute add blackhole default");
  }

  /** A fault that stands until it is healed. */
  public final class Fault {
    private final List<String> rules;

    private Fault(List<String> rules) {
      this.rules = rules;
    }

    public void heal() {
      change(() -> faults.remove(this));
    }
  }

  /** A new machine, plugged in under a name of at most 15 characters. */
  public Namespaces newMachine(String name, List<String> addresses) {
    return plugIn(Namespaces.create(), name, addresses);
  }

  Namespaces plugIn(Namespaces machine, String name, List<String> addresses) {
    router.wire(name, machine, "eth0");
    StringBuilder own = new StringBuilder("link set dev eth0 up\n");
    StringBuilder routes = new StringBuilder("link set dev " + name + " up\n");
    for (String address : addresses) {
      own.append("addr add " + address + "/32 dev eth0\n");
      routes.append("route add " + address + "/32 dev " + name + "\n");
    }
    machine.ip(own + "route add default via " + GATEWAY + " dev eth0 onlink");
    router.ip(routes.toString());
    return machine;
  }

  public void unplug(String name) {
    router.ip("link delete dev " + name);
  }

  /**
   * Nothing enters or leaves an address or a network, though its members still reach each other.
   */
  public Fault isolate(String network) {
    return drop(leaving(network), entering(network));
  }

  /** It still hears everything, and nothing that it says gets out. */
  public Fault dropOutgoing(String network) {
    return drop(leaving(network));
  }

  /** What it says gets out, and it hears nothing. */
  public Fault dropIncoming(String network) {
    return drop(entering(network));
  }

  /** Two networks lose each other, and both still reach the rest. */
  public Fault sever(String one, String other) {
    String path = "ip saddr %s ip daddr %s";
    return drop(path.formatted(one, other), path.formatted(other, one));
  }

  /** Stalls the one TCP connection that has this port at its receiving end. */
  Fault stall(String receiver, int port) {
    return drop("ip daddr %s tcp dport %d".formatted(receiver, port));
  }

  /** Of the sessions with a BMC, the first and then every other one gets no answer. */
  public Fault answerEveryOther(String bmc) {
    return add(
        List.of(
            "ip daddr " + bmc + " ct mark 0 ct mark set numgen inc mod 2 offset 1",
            "ip saddr " + bmc + " ct mark 1 drop"));
  }

  private static String entering(String network) {
    return "ip daddr %s ip saddr != %s".formatted(network, network);
  }

  private static String leaving(String network) {
    return "ip saddr %s ip daddr != %s".formatted(network, network);
  }

  private Fault drop(String... matches) {
    return add(List.of(matches).stream().map(match -> match + " drop").toList());
  }

  private Fault add(List<String> rules) {
    Fault fault = new Fault(rules);
    change(() -> faults.add(fault));
    return fault;
  }

  private synchronized void change(Runnable edit) {
    edit.run();
    router.nft(
        """
        flush ruleset
        table ip faults {
          chain forward {
            type filter hook forward priority 0
            ip saddr %s accept
            ip daddr %s accept
            %s
          }
        }"""
            .formatted(
                OPERATOR,
                OPERATOR,
                String.join(
                    "\n", faults.stream().flatMap(fault -> fault.rules.stream()).toList())));
  }

  @Override
  public void close() {
    router.close();
  }
}
