package io.fenceline.server.plugins;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** Builds plugins as their authors would: with javac, and nothing of the product but its API. */
public final class Jars {
  static final String SERVICES = "META-INF/services/io.fenceline.driver.Driver";

  private Jars() {}

  /** The jar or directory that a class came from. */
  public static Path homeOf(Class<?> type) throws Exception {
    return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
  }

  public static Path compile(Path sources, Path classes, Path... classPath) throws IOException {
    String path = Stream.of(classPath).map(Path::toString).collect(Collectors.joining(":"));
    List<String> arguments = new ArrayList<>(List.of("-proc:none", "-cp", path));
    arguments.addAll(List.of("-d", Files.createDirectories(classes).toString()));
    entries(sources).keySet().forEach(name -> arguments.add(sources.resolve(name).toString()));
    ByteArrayOutputStream said = new ByteArrayOutputStream();
    int exit =
        ToolProvider.getSystemJavaCompiler()
            .run(null, said, said, arguments.toArray(String[]::new));
    assertThat(exit).as(said.toString(UTF_8)).isZero();
    return classes;
  }

  /** Every file below the directories, by its path in them. */
  public static Map<String, byte[]> entries(Path... directories) throws IOException {
    Map<String, byte[]> entries = new TreeMap<>();
    for (Path directory : directories) {
      try (Stream<Path> files = Files.walk(directory)) {
        for (Path file : files.filter(Files::isRegularFile).toList()) {
          entries.put(directory.relativize(file).toString(), Files.readAllBytes(file));
        }
      }
    }
    return entries;
  }

  /** Whatever the umask, only the owner may write the jar and its directory. */
  public static Path pack(Path jar, Map<String, byte[]> entries) throws IOException {
    chmod(Files.createDirectories(jar.getParent()), "rwxr-xr-x");
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar))) {
      for (Map.Entry<String, byte[]> entry : entries.entrySet()) {
        out.putNextEntry(new JarEntry(entry.getKey()));
        out.write(entry.getValue());
      }
    }
    return chmod(jar, "rw-r--r--");
  }

  static Path chmod(Path path, String permissions) throws IOException {
    return Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(permissions));
  }
}
