package io.fenceline.testkit.postgres;

/** A primary at dc1 and a streaming standby at dc2, with the table that a writing client uses. */
public record PostgresPair(PostgresServer dc1, PostgresServer dc2) implements AutoCloseable {
  /** On loopback. The lines are added to both servers' postgresql.conf. */
  public static PostgresPair start(String... configuration) {
    return start(ServerLocation.loopback(), ServerLocation.loopback(), configuration);
  }

  public static PostgresPair start(
      ServerLocation dc1, ServerLocation dc2, String... configuration) {
    PostgresServer primary = PostgresServer.primary(dc1, configuration);
    try {
      primary.query(WritingClient.CREATE_TABLE);
      return new PostgresPair(primary, primary.newStandby(dc2));
    } catch (RuntimeException e) {
      primary.close();
      throw e;
    }
  }

  /** Starts a client that writes to both, and so to whichever will take it. */
  public WritingClient startWriting() {
    return WritingClient.start(dc1, dc2);
  }

  @Override
  public void close() {
    try (dc1) {
      dc2.close();
    }
  }
}
