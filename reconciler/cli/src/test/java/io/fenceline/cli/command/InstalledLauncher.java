package io.fenceline.cli.command;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The launcher as it is installed, beside a jar that stands for the classes under test. */
record InstalledLauncher(Path launcher, Path jar) {
  static InstalledLauncher in(Path directory) throws IOException {
    Path launcher = Files.createDirectories(directory.resolve("bin")).resolve("fenceline");
    Files.copy(Path.of("..", "..", "bin", "fenceline"), launcher);
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest.getMainAttributes().put(Attributes.Name.MAIN_CLASS, Main.class.getName());
    manifest
        .getMainAttributes()
        .put(
            Attributes.Name.CLASS_PATH,
            Stream.of(System.getProperty("java.class.path").split(":", -1))
                .map(entry -> Path.of(entry).toUri().toString())
                .collect(Collectors.joining(" ")));
    Path jar =
        Files.createDirectories(directory.resolve("share/fenceline")).resolve("fenceline.jar");
    new JarOutputStream(Files.newOutputStream(jar), manifest).close();
    return new InstalledLauncher(launcher, jar);
  }
}
