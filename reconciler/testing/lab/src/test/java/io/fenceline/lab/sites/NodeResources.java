package io.fenceline.lab.sites;

import io.fenceline.lab.support.TestFiles;
import io.fenceline.testkit.netns.Namespaces;
import java.nio.file.Path;
import java.util.List;

/**
 * A small disk for a node's data directory, and a low limit on its open files. The disk is mounted
 * in namespaces of its own, so it outlasts the host's boots and the real host never sees it.
 */
public final class NodeResources implements AutoCloseable {
  public static final int OPEN_FILES = 1024;
  static final List<String> LIMITS = List.of("prlimit", "--nofile=" + OPEN_FILES);

  private final Namespaces holder = Namespaces.create();
  private final String filler;

  NodeResources(Path dataDir) {
    filler = TestFiles.directory(dataDir).resolve("filler").toString();
    holder.run("mount", "-n", "-t", "tmpfs", "-o", "size=64m,mode=700", "data", dataDir.toString());
  }

  Namespaces newMachine() {
    return holder.createWithSameMounts();
  }

  /** Takes all the space that is free now. */
  public void fillDisk() {
    String said = holder.run("sh", "-c", "LC_ALL=C cat /dev/zero >>\"$0\"; true", filler);
    if (!said.contains("No space left on device")) {
      throw new IllegalStateException("the disk did not fill up: " + said);
    }
  }

  public void freeDisk() {
    holder.run("rm", filler);
  }

  @Override
  public void close() {
    holder.close();
  }
}
