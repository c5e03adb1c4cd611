package io.fenceline.drivers.nftables;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.DeviceJson;
import io.fenceline.drivers.support.Subprocess;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * The nft program.
 *
 * @param launcher words to put before it, with which a test enters a network namespace
 */
record Nft(List<String> launcher) {
  /** Several times the listing of the largest plan that validates. */
  private static final int MAX_LISTING_BYTES = 16 << 20;

  private static final Pattern DORMANT = Pattern.compile("(?m)^\tflags .*\\bdormant\\b");

  /**
   * Whether the table exists. Listing a missing table fails with the same error as a lack of
   * privilege, so this is asked first. It lists chains because, in nft 1.0.6, listing tables
   * fetches the host's whole ruleset.
   */
  boolean has(String table, Deadline deadline) {
    return run("", deadline, "list", "chains", "inet")
        .lines()
        .anyMatch(("table inet " + table + " {")::equals);
  }

  /** From the text listing: in nft 1.0.6, the JSON one has garbage for a table's flags. */
  boolean isDormant(String table, Deadline deadline) {
    return DORMANT.matcher(run("", deadline, "list", "table", "inet", table)).find();
  }

  List<JsonNode> list(String table, Deadline deadline) {
    return DeviceJson.object(run("", deadline, "--json", "list", "table", "inet", table))
        .orElseThrow(() -> new DeviceException("nft's listing of " + table + " is not JSON"))
        .path("nftables")
        .valueStream()
        .toList();
  }

  /** Runs the commands as one transaction. */
  void apply(List<?> commands, Deadline deadline) {
    String script = JsonMapper.shared().writeValueAsString(Map.of("nftables", commands));
    run(script, deadline, "--json", "--file", "-");
  }

  static Path program() {
    return Subprocess.onPath("nft")
        .findFirst()
        .orElseThrow(
            () -> new DeviceException("nft is not on the node's PATH; it is often in /usr/sbin"));
  }

  private String run(String input, Deadline deadline, String... arguments) {
    List<String> words = new ArrayList<>(launcher);
    words.add(program().toString());
    words.addAll(List.of(arguments));
    Subprocess.Result result =
        new Subprocess("nft", words)
            .env("LC_ALL", "C")
            .input(input)
            .maxOutputBytes(MAX_LISTING_BYTES)
            .run(deadline);
    if (result.exit() != 0 && result.err().contains("Operation not permitted")) {
      throw new DeviceException(
          "nft was not permitted: run the node as root, or with the ambient capability CAP_NET_ADMIN");
    }
    return result.orThrow();
  }
}
