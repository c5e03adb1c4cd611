package io.fenceline.drivers.fenceagent;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Description.PasswordExposure;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Settings;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What is known of a fence agent from its name alone. Validation runs on untrusted pull requests,
 * so it must not run the agent.
 */
record FenceAgent(String name) {
  private static final Map<String, String> REFUSED_AGENTS =
      Map.ofEntries(
          Map.entry("fence_crosslink", "reports a host as off when it does not answer a ping"),
          Map.entry(
              "fence_sbd",
              "reports a host as off once the request is written, even if it was not carried out"),
          Map.entry("fence_(zvmip|virt|xvm)", "always reports a missing guest as off"),
          Map.entry(
              "fence_aws_vpc_net",
              "reports a running machine as off when it lacks a security group, even a mistyped one"),
          Map.entry(
              "fence_kubevirt",
              "reports a machine as off once its record is deleted, even if its node is only cut off"),
          Map.entry(
              "fence_skalar",
              "reports a machine as off while it starts, is in error or its node is offline"),
          Map.entry(
              "fence_lpar",
              "reports a partition as off while it migrates or its state is not available"),
          Map.entry(
              "fence_ibmz",
              "reports a partition as off in every state but one, even while it runs degraded"),
          Map.entry(
              "fence_cisco_ucs",
              "reports a blade as off when it is missing or its power state is unknown"),
          Map.entry(
              "fence_(compute|evacuate)", "reports Nova's opinion of a host, and switches nothing"),
          Map.entry(
              "fence_(ilo[345]?_ssh|ilo_mp)",
              "reports a running host as off when the iLO's answer arrives in pieces"),
          Map.entry(
              "fence_(ironic|openstack)",
              "reports OpenStack's record, which can say off while the machine runs"),
          Map.entry("fence_(kdump|heuristics_ping|ovh|rcd_serial)", "has no status to read back"),
          Map.entry(
              "fence_(ack_manual|check|legacy|node|tool|virtd|sanlockd|watchdog|(scsi|mpath)_check.*)",
              "is a cluster's own tool, not an agent for a device"));

  /**
   * What each agent also calls off, where none of its actions tells that from a power-off. A
   * machine that resumes passes no start gate.
   */
  private static final Map<String, String> RESUMABLE_OFF =
      Map.of(
          "fence_(vmware|vmware_soap|vmware_vcloud|ovm)", "a suspended machine",
          "fence_(vbox|pve)", "a machine whose memory is saved to disk",
          "fence_nutanix_ahv", "a paused machine",
          "fence_amt", "a sleeping host",
          "fence_virsh", "a guest that is saved, shutting down or in an unknown state");

  private static final Map<String, String> ALTERNATIVES =
      Map.of(
          "fence_(ilo[345]?_ssh|ilo_mp|ironic)", "use the redfish or ipmi driver",
          "fence_openstack", "use an exec program that asks the hypervisor",
          "fence_vmware(_soap)?", "use fence_vmware_rest",
          "fence_amt", "use fence_amt_ws or a switched outlet");

  /** The agents that pass their password to another program as an argument, and what to use. */
  private static final Map<String, String> AGENTS_EXPOSING_PASSWORDS =
      Map.of(
          "fence_(ipmilan|ipmilanplus|idrac|ilo[345]|imm)",
          "use the ipmi or redfish driver",
          "fence_(.*_snmp|cisco_mds|emerson|ibmblade|ifmib|intelmodular|ipdu|lindypdu)",
          "use an agent that logs in over SSH or HTTPS, or an exec program that keeps the login in an snmp.conf",
          "fence_vmware",
          "use fence_vmware_rest");

  private static final String ACCEPT_UNKNOWN_KEY = "accept_unknown_state_as_off";

  private static final Set<String> RESERVATIONS = Set.of("fence_scsi", "fence_mpath");
  private static final Set<String> FABRICS =
      Set.of("fence_brocade", "fence_cisco_mds", "fence_sanbox2");

  /**
   * The agents that pass the plug's name to an API. Many others type it into the device's shell,
   * where a space would start another argument.
   */
  static final String AGENTS_ALLOWING_SPACES =
      "fence_ifmib|fence_vmware_rest|fence_vmware_soap|fence_xenapi";

  static FenceAgent of(Settings settings) {
    String name = settings.text("agent");
    AgentOptions.checkAgentName(name);
    FenceAgent agent = new FenceAgent(name);
    agent
        .lookUp(REFUSED_AGENTS)
        .ifPresent(
            why -> {
              throw new ConfigurationException(
                  name
                      + " "
                      + why
                      + ", so it cannot confirm a fence"
                      + agent.lookUp(ALTERNATIVES).map(advice -> ": " + advice).orElse(""));
            });
    agent.checkAcceptance(settings);
    return agent;
  }

  private void checkAcceptance(Settings settings) {
    boolean accepted = settings.flag(ACCEPT_UNKNOWN_KEY).orElse(false);
    String doubt = whyNeverDurable().orElse(null);
    if (doubt == null) {
      if (accepted) {
        throw new ConfigurationException(
            "with." + ACCEPT_UNKNOWN_KEY + " does not apply to " + name + ": remove it");
      }
    } else if (!accepted) {
      throw new ConfigurationException(
          "%s: %s. To accept its \"off\" as a transient fence, set with.%s"
              .formatted(doubt, alternative(), ACCEPT_UNKNOWN_KEY));
    } else if (settings.flag("durable").orElse(false)) {
      throw new ConfigurationException(
          doubt + ", so its fence is never durable: remove with.durable");
    }
  }

  /** Present if a machine that this agent calls off may still have its memory. */
  Optional<String> whyNeverDurable() {
    return lookUp(RESUMABLE_OFF)
        .map(
            what ->
                "%s reports %s as off, and that machine can go on as a primary"
                    .formatted(name, what));
  }

  String alternative() {
    return lookUp(ALTERNATIVES).orElse("use an exec program that reads the machine's exact state");
  }

  private Optional<String> lookUp(Map<String, String> byPattern) {
    return byPattern.entrySet().stream()
        .filter(known -> name.matches(known.getKey()))
        .map(Map.Entry::getValue)
        .findFirst();
  }

  boolean isVirsh() {
    return name.equals("fence_virsh");
  }

  boolean usesReservations() {
    return RESERVATIONS.contains(name);
  }

  Layer layer() {
    if (usesReservations() || FABRICS.contains(name)) {
      return Layer.STORAGE;
    }
    return name.equals("fence_ifmib") ? Layer.NETWORK : Layer.POWER;
  }

  /** A host can register only its own paths to a disk. */
  boolean unfencesOnlyItsOwnHost() {
    return usesReservations();
  }

  Optional<PasswordExposure> passwordExposure() {
    return lookUp(AGENTS_EXPOSING_PASSWORDS).map(advice -> new PasswordExposure(name, advice));
  }

  boolean isDummy() {
    return name.equals("fence_dummy");
  }

  /** One name for the agents that reach one kind of device in different ways. */
  String family() {
    return name.replaceFirst("^fence_(idrac|ilo[345]|imm|ipmilanplus)$", "fence_ipmilan")
        .replaceFirst("^fence_ilo[2345]", "fence_ilo")
        .replaceFirst("_(snmp|ssh|rest|soap)$", "");
  }
}
