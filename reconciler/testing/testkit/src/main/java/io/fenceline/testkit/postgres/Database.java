package io.fenceline.testkit.postgres;

/** A PostgreSQL server as a test's clients know it, however it is run. */
public interface Database {
  String address();

  int port();

  /** Runs SQL as a superuser, and returns one line for each row. */
  String query(String sql);
}
