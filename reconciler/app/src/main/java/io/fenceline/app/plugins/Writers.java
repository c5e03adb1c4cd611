package io.fenceline.app.plugins;

import com.sun.security.auth.module.UnixSystem;
import io.fenceline.app.support.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Whoever can write a plugin runs code as the node, so only root and the node's user may. */
final class Writers {
  private static final int GROUP_WRITES = 0020;
  private static final int ALL_WRITE = 0002;
  private static final int STICKY = 01000;

  private Writers() {}

  /** The file that a path leads to, if no other user could change it. */
  static Path trusted(Path path) throws IOException {
    Path real = path.toRealPath();
    if ((number(real, "mode") & (GROUP_WRITES | ALL_WRITE)) != 0) {
      throw writable(real, "go-w");
    }
    int owner = number(real, "uid");
    if (owner != 0 && Integer.toUnsignedLong(owner) != new UnixSystem().getUid()) {
      throw new Failure(
          "%s belongs to %s, who could run code as this user; chown it to root"
              .formatted(real, Files.getOwner(real).getName()));
    }
    for (Path above = real.getParent(); above != null; above = above.getParent()) {
      if ((number(above, "mode") & (ALL_WRITE | STICKY)) == ALL_WRITE) {
        throw writable(above, "o-w");
      }
    }
    return real;
  }

  private static Failure writable(Path path, String mend) {
    return new Failure(
        "others may write %s, and so run code as this user; chmod %s it".formatted(path, mend));
  }

  private static int number(Path path, String attribute) throws IOException {
    return (Integer) Files.getAttribute(path, "unix:" + attribute);
  }
}
