package io.fenceline.lab.support;

import io.fenceline.testkit.postgres.PostgresServer;

/** What a host's service manager does with PostgreSQL at boot. */
public final class PostgresBoot {
  private PostgresBoot() {}

  /** Returns once the server runs or its start gate has refused it. Any other failure is thrown. */
  public static void tryToStart(PostgresServer db) {
    int known = log(db).length();
    try {
      db.start();
    } catch (IllegalStateException failed) {
      if (!log(db).substring(known).contains("fenceline-must-permit")) {
        throw failed;
      }
    }
  }

  private static String log(PostgresServer db) {
    return TestFiles.read(db.home().resolve("server.log"));
  }
}
