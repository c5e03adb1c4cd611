package io.fenceline.plans;

import io.fenceline.plans.files.RepositoryLimits;
import io.fenceline.plans.files.SourceFile;
import io.fenceline.plans.files.SourceTree;
import io.fenceline.plans.schema.DriverCatalog;
import java.io.File;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jgit.errors.ConfigInvalidException;
import org.eclipse.jgit.lib.Config;

/** Reads plans from a checkout, as the server would read them once committed. */
public final class PlanDirectory {
  private PlanDirectory() {}

  /**
   * Reads a repository's directory, or one file with what it refers to in the files around it.
   *
   * @throws IOException if there is nothing to validate; its message is for the user
   */
  public static ReadResult read(Path path, DriverCatalog drivers) throws IOException {
    try {
      return Files.isDirectory(path)
          ? readRepository(path, new PlanReader(drivers))
          : readFile(path, new PlanReader(drivers));
    } catch (NoSuchFileException e) {
      throw new IOException(e.getFile() + " does not exist", e);
    } catch (AccessDeniedException e) {
      throw new IOException("no permission to read " + e.getFile(), e);
    }
  }

  private static ReadResult readRepository(Path root, PlanReader reader) throws IOException {
    if (!Files.isDirectory(root.resolve("plans")) && !Files.isSymbolicLink(root.resolve("plans"))) {
      throw new IOException(
          root + " has no plans/ folder; name the directory that holds plans/, or one file");
    }
    return reader.read(list(root), List.of());
  }

  private static ReadResult readFile(Path file, PlanReader reader) throws IOException {
    BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
    if (!attributes.isRegularFile()) {
      throw new IOException(file + " is neither a file nor a directory");
    }
    Optional<Path> root = repositoryOf(file);
    SourceTree alone = new SourceTree();
    if (root.isPresent() && Files.isSymbolicLink(file)) {
      alone.refuseSymlink(file.toString());
    } else {
      alone.add(
          new SourceFile(file.toString(), attributes.size(), null, () -> Files.readAllBytes(file)));
    }
    return reader.readOneFile(alone, root.isPresent() ? list(root.get()) : filesBeside(file));
  }

  /**
   * For a file outside a repository, references are looked up in the YAML files of the same folder.
   * Those may have nothing to do with Fenceline, so one that cannot be read is skipped.
   */
  private static SourceTree filesBeside(Path file) throws IOException {
    SourceTree tree = new SourceTree();
    Path folder = Objects.requireNonNull(file.toAbsolutePath().getParent());
    if (!Files.isReadable(folder)) {
      return tree;
    }
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder, "*.{yaml,yml}")) {
      for (Path entry : entries) {
        if (Files.isRegularFile(entry)
            && Files.isReadable(entry)
            && Files.size(entry) <= RepositoryLimits.MAX_FILE_BYTES) {
          String name = file.resolveSibling(entry.getFileName()).toString();
          tree.add(new SourceFile(name, Files.size(entry), null, () -> Files.readAllBytes(entry)));
        }
      }
    }
    return tree.isOverLimit() ? new SourceTree() : tree;
  }

  private static Optional<Path> repositoryOf(Path file) {
    return Stream.iterate(
            file.toAbsolutePath().normalize().getParent(), Objects::nonNull, Path::getParent)
        .filter(folder -> SourceTree.FOLDERS.contains(String.valueOf(folder.getFileName())))
        .findFirst()
        .map(Path::getParent);
  }

  private static SourceTree list(Path root) throws IOException {
    SourceTree tree = new SourceTree();
    for (String folder : SourceTree.FOLDERS) {
      if (Files.exists(root.resolve(folder), LinkOption.NOFOLLOW_LINKS)) {
        Files.walkFileTree(root.resolve(folder), new Lister(root, tree));
      }
    }
    return tree;
  }

  private static final class Lister extends SimpleFileVisitor<Path> {
    private final Path root;
    private final SourceTree tree;

    Lister(Path root, SourceTree tree) {
      this.root = root;
      this.tree = tree;
    }

    @Override
    public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes attributes)
        throws IOException {
      if (isSubmodule(directory)) {
        tree.refuseSubmodule(name(directory));
        return FileVisitResult.SKIP_SUBTREE;
      }
      return FileVisitResult.CONTINUE;
    }

    @Override
    public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
      String name = name(file);
      if (attributes.isSymbolicLink()) {
        tree.refuseSymlink(name);
      } else if (attributes.isRegularFile() && SourceTree.isYaml(name)) {
        tree.add(new SourceFile(name, attributes.size(), null, () -> Files.readAllBytes(file)));
      }
      return tree.isOverLimit() ? FileVisitResult.TERMINATE : FileVisitResult.CONTINUE;
    }

    private String name(Path path) {
      return root.relativize(path).toString().replace(File.separatorChar, '/');
    }
  }

  private static boolean isSubmodule(Path directory) throws IOException {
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
