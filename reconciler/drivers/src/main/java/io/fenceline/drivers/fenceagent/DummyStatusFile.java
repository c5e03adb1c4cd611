package io.fenceline.drivers.fenceagent;

import io.fenceline.driver.ConfigurationException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * The file in which fence_dummy keeps its state. The agent leaves alone a file that holds anything
 * but on or off, yet creates one that it cannot read, so a commit could plant /etc/nologin.
 */
final class DummyStatusFile {
  static final String DEFAULT = "/tmp/fence_dummy.status";

  private DummyStatusFile() {}

  static void check(String name) {
    Path file = Path.of("/").resolve(name);
    boolean readable = Files.isRegularFile(file) && Files.isReadable(file);
    if (!readable && !(Files.notExists(file, LinkOption.NOFOLLOW_LINKS) && isTemporary(file))) {
      throw new ConfigurationException(
          "status_file " + name + " is no readable file: create it, holding on or off");
    }
  }

  private static boolean isTemporary(Path file) {
    try {
      Path directory = file.resolveSibling(".").toRealPath();
      return Stream.of("/tmp", "/var/tmp", System.getProperty("java.io.tmpdir"))
          .anyMatch(directory::startsWith);
    } catch (IOException noDirectory) {
      return false;
    }
  }
}
