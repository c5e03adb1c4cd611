package io.fenceline.drivers.postgres;

import io.fenceline.driver.DeviceException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The file systems that this host has mounted, and those that it is set up to mount. */
record MountTable(List<Path> mounted, Path etc) {
  static final Path ETC = Path.of("/etc");
  private static final Pattern OCTAL_ESCAPE = Pattern.compile("\\\\([0-7]{3})");

  static MountTable read() {
    return read(ETC);
  }

  static MountTable read(Path etc) {
    return new MountTable(pathsInColumn(Path.of("/proc/self/mountinfo"), 4).toList(), etc);
  }

  /** The path with its links resolved, as far as it exists. */
  static Path resolved(Path path) {
    Path existing = nearestExisting(path);
    try {
      return existing.toRealPath().resolve(existing.relativize(path));
    } catch (IOException e) {
      throw new DeviceException("cannot follow " + existing + "; is its disk mounted? " + e);
    }
  }

  static Path nearestExisting(Path path) {
    Path existing = path;
    while (!Files.exists(existing, LinkOption.NOFOLLOW_LINKS) && existing.getParent() != null) {
      existing = existing.getParent();
    }
    return existing;
  }

  Path mountOf(Path path) {
    return deepest(mounted.stream(), resolved(path));
  }

  boolean isMountPoint(Path path) {
    return mounted.contains(resolved(path));
  }

  /** Whether a file can be renamed from one to the other. A bind mount also prevents that. */
  boolean onSameMount(Path one, Path other) {
    return mountOf(one).equals(mountOf(other));
  }

  /** Throws if a path should be on a disk that is not mounted. */
  void requireMounted(Path path) {
    Path expected = deepest(configured(), resolved(path));
    if (!mountOf(path).startsWith(expected)) {
      throw new DeviceException(
          expected
              + " is in fstab or a mount unit, but is not mounted, and that disk may hold the data. Run: mount "
              + expected);
    }
  }

  private Stream<Path> configured() {
    List<Path> paths = new ArrayList<>(pathsInColumn(etc.resolve("fstab"), 1).toList());
    Path units = etc.resolve("systemd/system");
    for (String unit : Objects.requireNonNullElse(units.toFile().list(), new String[0])) {
      if (unit.endsWith(".mount")) {
        lines(units.resolve(unit))
            .filter(line -> line.matches("Where\\s*=\\s*/.*"))
            .forEach(line -> paths.add(Path.of(line.substring(line.indexOf('/')))));
      }
    }
    return paths.stream().map(path -> Files.isDirectory(path) ? resolved(path) : path);
  }

  private static Path deepest(Stream<Path> mounts, Path path) {
    return mounts
        .filter(path::startsWith)
        .max(Comparator.comparingInt(Path::getNameCount))
        .orElse(Path.of("/"));
  }

  private static Stream<Path> pathsInColumn(Path table, int column) {
    return lines(table)
        .filter(line -> !line.startsWith("#"))
        .map(line -> line.split("\\s+", -1))
        .filter(fields -> fields.length > column && fields[column].startsWith("/"))
        .map(fields -> Path.of(unescape(fields[column])));
  }

  private static String unescape(String field) {
    return OCTAL_ESCAPE
        .matcher(field)
        .replaceAll(
            code ->
                Matcher.quoteReplacement(Character.toString(Integer.parseInt(code.group(1), 8))));
  }

  private static Stream<String> lines(Path file) {
    try {
      return Files.isRegularFile(file)
          ? new String(Files.readAllBytes(file), StandardCharsets.UTF_8).lines().map(String::strip)
          : Stream.empty();
    } catch (IOException e) {
      throw new DeviceException("cannot read " + file + ": " + e);
    }
  }
}
