package io.fenceline.stores.sqlite;

import io.fenceline.support.ExecutableDirectories;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.sqlite.SQLiteJDBCLoader;
import org.sqlite.util.LibraryLoaderUtil;

/**
 * Loads SQLite's native library, which has to be unpacked from the jar first. The driver would try
 * only the temporary directory, which may be full or mounted noexec, and would leave a copy there
 * whenever the process is killed.
 */
final class SqliteLibrary {
  private static final String PATH = "org.sqlite.lib.path";

  private static boolean loaded;

  private SqliteLibrary() {}

  /**
   * Does nothing if the library is loaded already.
   *
   * @throws UserException if no directory will do
   */
  static synchronized void load(Path dataDirectory) {
    String folder = LibraryLoaderUtil.getNativeLibResourcePath();
    String name = LibraryLoaderUtil.getNativeLibName();
    // The driver finds a library that the user has installed.
    if (loaded
        || System.getProperty(PATH) != null
        || !LibraryLoaderUtil.hasNativeLib(folder, name)) {
      return;
    }
    // The driver's own setting is honoured too.
    List<Path> others =
        Stream.concat(
                Stream.ofNullable(System.getProperty("org.sqlite.tmpdir")).map(Path::of),
                Stream.of(dataDirectory))
            .toList();
    try {
      loaded =
          ExecutableDirectories.useFirst(
              others, directory -> loadFrom(directory, folder + "/" + name));
    } catch (IOException e) {
      throw new UserException(
          "cannot load SQLite's native library from "
              + e.getMessage()
              + ". Make a directory that this user can write, on a file system without noexec, and set FENCELINE_JAVA_OPTS=-Dorg.sqlite.tmpdir=DIRECTORY");
    }
  }

  private static boolean loadFrom(Path directory, String resource) throws IOException {
    Path copy = Files.createTempFile(directory, "fenceline-sqlite-", ".so");
    try {
      try (InputStream library = SQLiteJDBCLoader.class.getResourceAsStream(resource);
          OutputStream out = Files.newOutputStream(copy)) {
        Objects.requireNonNull(library).transferTo(out);
      }
      System.load(copy.toString());
      System.setProperty(PATH, directory.toString());
      System.setProperty("org.sqlite.lib.name", copy.getFileName().toString());
      return SQLiteJDBCLoader.initialize();
    } catch (IOException e) {
      throw e;
    } catch (Exception | UnsatisfiedLinkError e) {
      throw new IOException(e.getMessage(), e);
    } finally {
      Files.deleteIfExists(copy);
    }
  }
}
