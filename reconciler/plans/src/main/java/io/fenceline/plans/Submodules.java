package io.fenceline.plans;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.eclipse.jgit.errors.ConfigInvalidException;
import org.eclipse.jgit.lib.Config;

/** Finds submodules in a checkout. One that was never fetched, as in CI, is an empty folder. */
final class Submodules {
  private Submodules() {}

  static boolean isSubmodule(Path directory) throws IOException {
    if (Files.exists(directory.resolve(".git"))) {
      return true;
    }
    Path real = directory.toRealPath();
    for (Path above = real.getParent(); above != null; above = above.getParent()) {
      Path list = above.resolve(".gitmodules");
      if (Files.isRegularFile(list)) {
        return paths(list).contains(above.relativize(real).toString());
      }
      if (Files.exists(above.resolve(".git"))) {
        break;
      }
    }
    return false;
  }

  private static Set<String> paths(Path list) throws IOException {
    Config modules = new Config();
    try {
      modules.fromText(Files.readString(list));
    } catch (ConfigInvalidException e) {
      // Not its message, which may quote a URL with a token.
      throw new IOException(list + " is not a valid Git configuration file", e);
    }
    return modules.getSubsections("submodule").stream()
        .map(name -> modules.getString("submodule", name, "path"))
        .filter(Objects::nonNull)
        .collect(Collectors.toSet());
  }
}
