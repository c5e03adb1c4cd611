package io.fenceline.lab.faults;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** A {@code fenceline} command, as a status, a refusal or a failure words it. */
record SuggestedCommand(String verb, String options) {
  private static final Pattern COMMAND =
      Pattern.compile(
          "fenceline (\\w+)(?: erp-db)?((?: --(?:(?:to|site|node|attest|reason|seconds) \\w+|[a-z-]+))*)");
  private static final int STANDBY_TIMEOUT_SECONDS = 150;

  /** Every site of the lab comes back, and its gates must stay on. */
  private static final List<String> NEVER_RUN =
      List.of("status", "history", "decommission", "release");

  /** The commands in a text that the operator might run, in its order. */
  static List<SuggestedCommand> in(String text) {
    return COMMAND
        .matcher(text)
        .results()
        .map(found -> new SuggestedCommand(found.group(1), found.group(2).strip()))
        .filter(suggestedCommand -> !NEVER_RUN.contains(suggestedCommand.verb()))
        .filter(suggestedCommand -> !suggestedCommand.has("--dry-run"))
        .filter(suggestedCommand -> !suggestedCommand.has("--local"))
        .toList();
  }

  boolean has(String flag) {
    return words().contains(flag);
  }

  boolean acceptsLoss() {
    return has("--accept-data-loss") || has("--accept-unknown-loss");
  }

  boolean endsRelax() {
    return verb.equals("relax") && value("--seconds").equals(Optional.of("0"));
  }

  Optional<String> value(String flag) {
    return has(flag) ? Optional.of(words().get(words().indexOf(flag) + 1)) : Optional.empty();
  }

  /** The site that it would attest down. */
  Optional<String> attests() {
    return value(verb.equals("attest") ? "--site" : "--attest");
  }

  String route() {
    return value("--site").map(site -> "sites/" + site + "/").orElse("") + verb;
  }

  Map<String, ?> body() {
    return switch (verb) {
      case "failover" -> {
        Map<String, Object> body = new HashMap<>();
        body.put("to", value("--to").orElseThrow());
        body.put("planned", has("--planned"));
        body.put("accept_data_loss", has("--accept-data-loss"));
        body.put("accept_unknown_loss", has("--accept-unknown-loss"));
        attests()
            .ifPresent(
                site -> body.put("attest", Map.of("sites", List.of(site), "reason", "it is dark")));
        yield body;
      }
      case "abort" -> Map.of("accept_data_loss", has("--accept-data-loss"), "reason", "as advised");
      case "standby" ->
          Map.of(
              "discard_diverged",
              has("--discard-diverged"),
              "timeout_seconds",
              STANDBY_TIMEOUT_SECONDS);
      case "prepare", "relax" ->
          Map.of(
              "seconds", Integer.valueOf(value("--seconds").orElseThrow()), "reason", "as advised");
      default -> Map.of("reason", "as advised");
    };
  }

  private List<String> words() {
    return List.of(options.split(" ", -1));
  }

  @Override
  public String toString() {
    return (verb + " " + options.replace("--reason TEXT", "")).strip();
  }
}
