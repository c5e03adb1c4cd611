package io.fenceline.cli.init;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.fenceline.support.UserException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Files to create in a directory, replacing nothing.
 *
 * @param files the text of each, by its path below the directory
 */
public record NewFiles(Path directory, Map<String, String> files) {
  /** What already stands where one of the files, or a folder above it, must go. */
  public List<Path> conflicts() {
    if (Files.exists(directory, NOFOLLOW_LINKS) && !Files.isDirectory(directory)) {
      return List.of(directory);
    }
    return files.keySet().stream().flatMap(path -> conflict(path).stream()).distinct().toList();
  }

  /**
   * A symbolic link to a folder is a conflict too, because a node follows no links in a repository.
   */
  private Optional<Path> conflict(String path) {
    Path step = directory;
    for (Path name : Path.of(path)) {
      step = step.resolve(name);
      if (!Files.isDirectory(step, NOFOLLOW_LINKS)) {
        break;
      }
    }
    return Files.exists(step, NOFOLLOW_LINKS) ? Optional.of(step) : Optional.empty();
  }

  public void write() {
    files.forEach(
        (path, text) -> {
          Path file = directory.resolve(path);
          try {
            Files.createDirectories(file.toAbsolutePath().getParent());
            Files.writeString(file, text, StandardOpenOption.CREATE_NEW);
          } catch (IOException e) {
            throw UserException.of("cannot write " + file, e);
          }
        });
  }
}
