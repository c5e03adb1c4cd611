package io.fenceline.drivers.ipmi;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * A temporary home directory that makes ipmitool start faster. Version 1.8.19 spends most of each
 * run parsing the system's 5 MB list of vendors, which raw requests never use. It prefers a list in
 * the home directory, and this one has a single entry.
 */
final class ShortVendorList {
  /** Empty where no temporary directory can be written, which only costs time. */
  static final Optional<Path> HOME = write();

  private ShortVendorList() {}

  private static Optional<Path> write() {
    try {
      Path home = Files.createTempDirectory("fenceline-ipmitool");
      Path path = home;
      path.toFile().deleteOnExit();
      for (Path part : Path.of(".local/usr/share/misc/enterprise-numbers.txt")) {
        path = Files.createDirectories(path).resolve(part);
        path.toFile().deleteOnExit();
      }
      Files.writeString(path, "0\n  Reserved\n");
      return Optional.of(home);
    } catch (IOException e) {
      return Optional.empty();
    }
  }
}
