package io.fenceline.drivers.fenceagent;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Host;
import io.fenceline.drivers.fenceagent.AgentMetadata.Parameter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The lines for an agent's standard input, checked against its metadata. An agent only warns of an
 * option that it does not know, and goes on to switch whatever its defaults name.
 */
final class AgentInput {
  private final FenceAgent agent;
  private final AgentMetadata metadata;
  private final StringBuilder lines = new StringBuilder();
  private final List<String> secrets = new ArrayList<>();

  AgentInput(FenceAgent agent, AgentMetadata metadata, AgentOptions options, Host host) {
    this.agent = agent;
    this.metadata = metadata;
    checkAgent(options);
    Map<String, String> namesByFlag = new HashMap<>();
    for (Map.Entry<String, Object> option : options.written().values().entrySet()) {
      String name = option.getKey();
      Parameter parameter = parameter(name);
      String other = namesByFlag.put(parameter.flag(), name);
      if (other != null) {
        throw AgentOptions.duplicateOption(other, name);
      }
      Optional<String> secret = options.written().secret(name, host);
      secret.ifPresent(value -> remember(name, value));
      add(parameter, secret.orElseGet(option.getValue()::toString));
    }
  }

  /** The action comes first, as an agent that got only part of its input would otherwise reboot. */
  String withAction(String action) {
    return "action=" + action + "\n" + lines;
  }

  /** For a list of the plugs. The last separator and filter count, whatever the plan says. */
  String withListAction(String action, Optional<String> filter) {
    return withAction(action)
        + "separator=,\n"
        + filter.map(query -> "filter=" + query + "\n").orElse("");
  }

  /** Every form in which the agent may print a secret. */
  List<String> secrets() {
    return List.copyOf(secrets);
  }

  private void checkAgent(AgentOptions options) {
    for (String action : List.of("status", "off", "on")) {
      if (!metadata.actions().contains(action)) {
        throw new ConfigurationException(
            agent.name() + " has no " + action + " action: use another agent");
      }
    }
    Parameter missingAsOff = metadata.parameters().get("missing_as_off");
    if (missingAsOff != null && missingAsOff.isOnByDefault()) {
      throw new ConfigurationException(
          agent.name() + " reports a missing plug as off, so it cannot confirm a fence");
    }
    if (metadata.parameters().containsKey("port_as_ip") && options.plain("plug").isPresent()) {
      throw new ConfigurationException(
          agent.name() + " ignores the plug and switches the host at ip: remove the plug");
    }
  }

  private Parameter parameter(String name) {
    Parameter parameter = metadata.parameters().get(name.replace('-', '_'));
    if (parameter == null) {
      throw new ConfigurationException(
          "%s has no option %s; %s"
              .formatted(
                  agent.name(),
                  name,
                  metadata
                      .nearest(name)
                      .map(meant -> "did you mean " + meant + "?")
                      .orElse(agent.name() + " -o metadata lists them")));
    }
    return parameter;
  }

  private void remember(String name, String secret) {
    if (secret.codePoints().anyMatch(Character::isISOControl)) {
      throw new ConfigurationException(
          "the secret for " + name + " has a line break or another control character in it");
    }
    secrets.addAll(List.of(secret, secret.replace("'", "'\"'\"'"), secret.replace("'", "'\\''")));
  }

  private void add(Parameter parameter, String value) {
    if (parameter.type().equals("boolean")) {
      require(value.matches("(?i)[01]|yes|no|on|off|true|false"), parameter, "true or false");
      // Agents mostly ask only whether a flag was given: ssl_insecure=0 turns verification off.
      if (AgentMetadata.isYes(value) || parameter.isOnByDefault()) {
        line(parameter, AgentMetadata.isYes(value) ? "1" : "0");
      }
      return;
    }
    if (parameter.type().equals("integer")) {
      require(value.matches("\\d+"), parameter, "a whole number");
    }
    List<String> choices = parameter.choices();
    require(
        choices.isEmpty() || choices.stream().anyMatch(value::equalsIgnoreCase),
        parameter,
        "one of " + String.join(", ", choices));
    // An agent strips each line, and then one pair of quotes.
    line(parameter, value.matches("(?sU)\".*\"|.*\\s") ? '"' + value + '"' : value);
  }

  private void line(Parameter parameter, String value) {
    lines.append(parameter.name()).append('=').append(value).append('\n');
  }

  private void require(boolean holds, Parameter parameter, String wanted) {
    if (!holds) {
      throw new ConfigurationException(
          "the option " + parameter.name() + " of " + agent.name() + " must be " + wanted);
    }
  }
}
