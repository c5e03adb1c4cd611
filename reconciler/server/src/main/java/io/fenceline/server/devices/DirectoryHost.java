package io.fenceline.server.devices;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Host;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds secrets and programs by name in the directories that the node was given. */
public final class DirectoryHost implements Host {
  private static final int MAX_SECRET_BYTES = 1 << 20;

  // With no separator and no leading dot, a name cannot leave its directory. Links that the
  // administrator put there are followed: that is how Kubernetes mounts secrets.
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_][A-Za-z0-9_.-]{0,254}");

  private final @Nullable Path secretsDir;
  private final @Nullable Path execDir;
  private final @Nullable Path dataDir;

  public DirectoryHost(@Nullable Path secretsDir, @Nullable Path execDir, @Nullable Path dataDir) {
    this.dataDir = dataDir;
    this.secretsDir = secretsDir;
    this.execDir = execDir;
  }

  @Override
  public String secret(String name) {
    Path file = find("secret", name, secretsDir, "--secrets-dir");
    try {
      if (Files.size(file) > MAX_SECRET_BYTES) {
        throw new ConfigurationException("the secret " + file + " is larger than 1 MiB");
      }
      return Files.readString(file).replaceFirst("\\A\\uFEFF", "").replaceFirst("\\r?\\n\\z", "");
    } catch (CharacterCodingException e) {
      throw new ConfigurationException("the secret " + file + " is not UTF-8 text");
    } catch (IOException e) {
      throw new ConfigurationException(
          "the secret " + file + " cannot be read: check its permissions");
    }
  }

  @Override
  public Path program(String name) {
    Path file = find("program", name, execDir, "--exec-dir");
    if (!Files.isExecutable(file)) {
      throw new ConfigurationException("the program " + file + " is not executable: chmod +x it");
    }
    return file;
  }

  @Override
  public Optional<Path> stateDirectory() {
    return Optional.ofNullable(dataDir).map(directory -> directory.resolve("drivers"));
  }

  private static Path find(String kind, String name, @Nullable Path directory, String flag) {
    if (!NAME.matcher(name).matches()) {
      throw new ConfigurationException(
          "a " + kind + " is named by a plain file name, not by " + name);
    }
    if (directory == null) {
      throw new ConfigurationException(
          "the " + kind + " " + name + " is needed, but this node was started without " + flag);
    }
    Path file = directory.resolve(name).toAbsolutePath();
    if (!Files.isRegularFile(file)) {
      throw new ConfigurationException(
          "the " + kind + " " + name + " is not in this node's " + flag + ", " + directory);
    }
    return file;
  }
}
