package io.fenceline.server.release;

import io.fenceline.engine.store.UnreadableRecordException;
import io.fenceline.stores.sqlite.SqliteJournal;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Function;

/** Reads a node's journal from another process. */
final class NodeJournalFile {
  private NodeJournalFile() {}

  /** The contents are empty if no node has run here. */
  static <T> T read(Path journal, Function<Map<String, String>, T> reader) {
    try {
      // A directory that this user may not enter is an error, and not an empty journal.
      return reader.apply(Files.notExists(journal) ? Map.of() : SqliteJournal.read(journal));
    } catch (IOException e) {
      throw UserException.of("cannot read the journal " + journal, e);
    } catch (UnreadableRecordException e) {
      throw new UserException("cannot read the journal " + journal + ": " + e.getMessage());
    }
  }
}
