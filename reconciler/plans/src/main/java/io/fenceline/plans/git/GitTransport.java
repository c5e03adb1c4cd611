package io.fenceline.plans.git;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.eclipse.jgit.transport.Transport;
import org.eclipse.jgit.transport.URIish;

/** How {@link MirroredOrigin} connects and logs in to a remote repository, over HTTP or SSH. */
interface GitTransport {
  /** The address, with no secret in it. */
  URIish uri();

  /** Reads the credentials afresh and gives them to the transport. */
  Session prepare(Transport transport) throws IOException;

  /** The credentials of one fetch. */
  interface Session extends AutoCloseable {
    /** A failure's message with the credentials removed, and with the fix if that is known. */
    String explain(String failure);

    /** Makes the fetch fail soon. Another thread calls it, perhaps again, or after the close. */
    void abort();

    @Override
    default void close() {}
  }

  static Path readable(Path file, String what) throws IOException {
    if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
      throw new IOException("cannot read the " + what + " " + file);
    }
    return file;
  }
}
