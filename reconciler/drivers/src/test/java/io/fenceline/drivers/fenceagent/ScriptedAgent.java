package io.fenceline.drivers.fenceagent;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.stream.Stream;

/** An agent in shell, for what Debian's cannot be made to do. It keeps its input in a file. */
final class ScriptedAgent {
  static final String NAME = "fence_scripted";

  private static final String START =
      """
      #!/bin/sh
      cd "${0%/*}" || exit
      if [ "$*" = "-o metadata" ]; then echo >>asked; exec cat metadata; fi
      input=$(tee input)
      action=$(echo "$input" | sed -n 's/^action=//p')
      """;
  static final String METADATA =
      """
      <?xml version="1.0" ?>
      <resource-agent name="fence_scripted"><parameters>
        <parameter name="plug"><content type="string"/></parameter>
        <parameter name="port"><content type="string"/></parameter>
        <parameter name="switch"><content type="string"/></parameter>
        <parameter name="key"><content type="string"/></parameter>
        <parameter name="devices"><content type="string"/></parameter>
        <parameter name="password"><content type="string"/></parameter>
        <parameter name="page"><getopt mixed="--page"/></parameter>
        <parameter name="hidden_page"><getopt mixed="--page"/></parameter>
        <parameter name="ssl"><content type="boolean" default="1"/></parameter>
        <parameter name="ssl_insecure"><content type="boolean"/></parameter>
        <parameter name="retry_on"><content type="integer"/></parameter>
      </parameters><actions>
        <action name="on"/><action name="off"/><action name="status"/>
      </actions></resource-agent>
      """;

  private ScriptedAgent() {}

  /** The body sees {@code $action} and {@code $input}. */
  static FenceAgentDriver install(Path directory, String body) throws IOException {
    return install(directory, NAME, body);
  }

  static FenceAgentDriver install(Path directory, String agent, String body) throws IOException {
    Files.writeString(directory.resolve("metadata"), METADATA);
    Files.setPosixFilePermissions(
        Files.writeString(directory.resolve(agent), START + body + "\n"),
        PosixFilePermissions.fromString("rwx------"));
    return new FenceAgentDriver(new InstalledAgents(name -> Stream.of(directory.resolve(name))));
  }
}
