package io.fenceline.server.plugins;

import com.sun.security.auth.module.UnixSystem;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Whoever can write a plugin runs code as the node, so only root and the node's user may. */
final class PluginPermissions {
  private static final int GROUP_WRITES = 0020;
  private static final int ALL_WRITE = 0002;
  private static final int STICKY = 01000;

  private PluginPermissions() {}

  /** The file that a path leads to, if no other user could change it. */
  static Path requireTrusted(Path path) throws IOException {
    Path real = path.toRealPath();
    for (Path part = real; part != null; part = part.getParent()) {
      int mode = number(part, "mode");
      // In a sticky directory such as /tmp, others can add entries but not replace ours.
      boolean keepsEntries = !part.equals(real) && (mode & STICKY) != 0;
      if ((mode & (GROUP_WRITES | ALL_WRITE)) != 0 && !keepsEntries) {
        throw new UserException(
            "others may write %s, and so run code as this user; chmod go-w it".formatted(part));
      }
      int owner = number(part, "uid");
      if (owner != 0 && Integer.toUnsignedLong(owner) != new UnixSystem().getUid()) {
        throw new UserException(
            "%s belongs to %s, who could run code as this user; chown it to root"
                .formatted(part, Files.getOwner(part).getName()));
      }
    }
    return real;
  }

  private static int number(Path path, String attribute) throws IOException {
    return (Integer) Files.getAttribute(path, "unix:" + attribute);
  }
}
