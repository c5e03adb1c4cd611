package io.fenceline.drivers;

import io.fenceline.driver.Call;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Host;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** A node with secrets in memory. */
public final class TestHost implements Host {
  private final Map<String, String> secrets = new ConcurrentHashMap<>();
  private final Path execDir;

  public TestHost(Path execDir) {
    this.execDir = execDir;
  }

  /** A call with time enough for a heavily loaded machine. */
  public static Call call() {
    return call(Duration.ofSeconds(90));
  }

  public static Call call(Duration timeout) {
    return new Call("erp", "dc1", "db", 7, Deadline.after(timeout), null, null);
  }

  /** Stores a secret, and returns the setting that refers to it. */
  public Map<String, Object> store(String name, String value) {
    secrets.put(name, value);
    return Map.of("secret", name);
  }

  @Override
  public String secret(String name) {
    if (!secrets.containsKey(name)) {
      throw new ConfigurationException("no secret " + name);
    }
    return secrets.get(name);
  }

  @Override
  public Optional<Path> stateDirectory() {
    return Optional.of(execDir.resolve("state")).filter(Path::isAbsolute);
  }

  @Override
  public Path program(String name) {
    if (!Files.isExecutable(execDir.resolve(name))) {
      throw new ConfigurationException("no program " + name);
    }
    return execDir.resolve(name);
  }
}
