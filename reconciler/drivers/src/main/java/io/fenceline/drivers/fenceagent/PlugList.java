package io.fenceline.drivers.fenceagent;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.ConfigurationException;
import java.net.URLEncoder;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Confirms an "off" against the agent's list of plugs. Some agents report off for a plug that does
 * not exist, or for a suspended machine.
 */
final class PlugList {
  /** These take a number, UNIT:NUMBER or an outlet's name. */
  private static final String POWER_STRIPS = "fence_(apc_snmp|tripplite_snmp|ipdu)";

  /** SNMP v2c and v3 give "no such instance" as a value, and these call all but "on" off. */
  private static final String SNMP =
      POWER_STRIPS + "|fence_(cisco_mds|emerson|ibmblade|intelmodular)";

  /** It calls a machine off if the answer has no state that it can find. Its list is then empty. */
  private static final String RHEVM = "fence_rhevm";

  /** It calls every machine off if its query for the running ones fails. */
  private static final String VBOX = "fence_vbox";

  /** It calls a suspended machine off, but can list only those that are powered off. */
  private static final String VCENTER = "fence_vmware_rest";

  private static final String LISTED_BY_NAME = RHEVM + "|" + VCENTER;

  private static final Pattern OUTLET = Pattern.compile("(?:0*(\\d+):)?0*(\\d+)");

  private PlugList() {}

  /** The action that lists the plugs, if this agent's off needs it. */
  static Optional<String> action(FenceAgent agent) {
    if (agent.isVirsh() || agent.name().equals(VBOX)) {
      return Optional.of("list-status");
    }
    return agent.name().matches(SNMP) || agent.name().matches(LISTED_BY_NAME)
        ? Optional.of("list")
        : Optional.empty();
  }

  /** The query that narrows the list, which the agent adds to its URL unchanged. */
  static Optional<String> filter(FenceAgent agent, AgentOptions options) {
    if (!agent.name().equals(VCENTER)) {
      return Optional.empty();
    }
    String name = URLEncoder.encode(options.plain("plug").orElse(""), UTF_8).replace("+", "%20");
    return Optional.of("filter.power_states=POWERED_OFF&filter.names=" + name);
  }

  /**
   * Refuses a plug whose off cannot be trusted or confirmed. Given a name, fence_ifmib looks it up
   * itself.
   */
  static void checkPlug(FenceAgent agent, AgentOptions options) {
    String plug = options.plain("plug").orElse("");
    if (agent.name().equals("fence_ifmib") && plug.matches("\\d+")) {
      throw new ConfigurationException(
          "fence_ifmib reports an index that does not exist as off: give the plug as the interface's name");
    }
    if (agent.name().matches("fence_(wti|raritan_px3)")
        && !plug.matches(agent.name().equals("fence_wti") ? "[A-Za-z]?\\d+" : "\\d+")) {
      throw new ConfigurationException(
          agent.name()
              + " can report a group as off while one of its outlets is not: give each outlet a target, with its number as the plug");
    }
    if (agent.name().equals("fence_cyberpower_ssh") && plug.matches("[12]")) {
      throw new ConfigurationException(
          "fence_cyberpower_ssh reads only the first digit of an outlet's number, so it may report another outlet's state as that of plug "
              + plug
              + ": use one of the outlets 3 to 9");
    }
    if (agent.name().equals("fence_ecloud") && plug.startsWith("i-")) {
      throw new ConfigurationException(
          "fence_ecloud reports a VPC instance as off when its state is not known: use an exec program that reads the instance's exact state");
    }
    if (agent.isVirsh() && plug.replace("-", "").matches("\\p{XDigit}{32}")) {
      throw new ConfigurationException(
          "fence_virsh lists no UUIDs, so a power-off could not be confirmed: give the plug as the guest's name");
    }
  }

  /** Each line is a plug, its alias and, from list-status, its state. */
  static boolean confirms(FenceAgent agent, AgentOptions options, String output) {
    String plug = options.plain("plug").orElse("");
    List<String> lines = output.lines().filter(line -> line.contains(",")).toList();
    if (agent.isVirsh()) {
      return lines.contains(plug + ",,OFF");
    }
    if (agent.name().equals(VBOX)) {
      return lines.stream()
          .map(line -> List.of(line.split(",", -1)))
          .anyMatch(
              row -> row.subList(0, 2).contains(plug) && row.get(row.size() - 1).equals("OFF"));
    }
    if (agent.name().matches(LISTED_BY_NAME)) {
      return lines.stream().anyMatch((plug + ",")::equalsIgnoreCase);
    }
    // Walking a table that the device lacks gives one line of error, which is listed as a plug.
    return lines.size() > 1
        && lines.stream()
            .map(line -> line.split(",", 2))
            .anyMatch(row -> isPlug(agent, options, plug, row[0], row[1]));
  }

  private static boolean isPlug(
      FenceAgent agent, AgentOptions options, String plug, String id, String alias) {
    if (!agent.name().matches(POWER_STRIPS)) {
      return id.equalsIgnoreCase(plug.replaceFirst("^0+(?=\\d)", ""));
    }
    Matcher outlet = OUTLET.matcher(plug);
    if (!outlet.matches()) {
      return alias.equals(plug);
    }
    String unit =
        Optional.ofNullable(outlet.group(1))
            .or(() -> options.plain("switch"))
            .orElse("1")
            .replaceFirst("^0+(?=\\d)", "");
    return id.equals(outlet.group(2)) || id.equals(unit + ":" + outlet.group(2));
  }
}
