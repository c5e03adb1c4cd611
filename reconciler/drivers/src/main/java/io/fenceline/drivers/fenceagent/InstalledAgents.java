package io.fenceline.drivers.fenceagent;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.drivers.support.Subprocess;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** The node's agents, each asked for its metadata once, and again after an upgrade. */
final class InstalledAgents {
  private static final int MAX_METADATA_BYTES = 512 * 1024;

  private record Known(long modified, long size, AgentMetadata metadata) {}

  private final Function<String, Stream<Path>> candidates;
  private final Map<Path, Known> known = new ConcurrentHashMap<>();

  InstalledAgents(Function<String, Stream<Path>> candidates) {
    this.candidates = candidates;
  }

  /** Distributions put agents in /usr/sbin, which a service account's PATH often lacks. */
  static InstalledAgents onPath() {
    return new InstalledAgents(
        name -> Stream.concat(Subprocess.onPath(name), Stream.of(Path.of("/usr/sbin", name))));
  }

  /** An agent, or a program that it uses. */
  Path find(String name) {
    return candidates
        .apply(name)
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(
            () ->
                new ConfigurationException(
                    name + " is neither on the node's PATH nor in /usr/sbin: install it"));
  }

  AgentMetadata metadata(FenceAgent agent, Path program, Deadline deadline) {
    File file = program.toFile();
    long modified = file.lastModified();
    long size = file.length();
    Known last = known.get(program);
    if (last != null && last.modified() == modified && last.size() == size) {
      return last.metadata();
    }
    String xml =
        new Subprocess(agent.name() + " -o metadata", List.of(program.toString(), "-o", "metadata"))
            .maxOutputBytes(MAX_METADATA_BYTES)
            .run(deadline)
            .orThrow();
    AgentMetadata metadata = AgentMetadata.parse(agent, xml);
    known.put(program, new Known(modified, size, metadata));
    return metadata;
  }
}
