package io.fenceline.lab.leases;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** One client's connection through HAProxy. It never reconnects. */
record Session(Connection connection) implements AutoCloseable {
  static Session through(Haproxy proxy) throws SQLException {
    return new Session(
        DriverManager.getConnection(
            "jdbc:postgresql://127.0.0.1:%d/postgres?user=postgres&socketTimeout=60"
                .formatted(proxy.port())));
  }

  /** The port of the server that a new connection reaches. */
  static int destination(Haproxy proxy) throws SQLException {
    try (Session session = through(proxy)) {
      return session.serverPort();
    }
  }

  int serverPort() throws SQLException {
    return ask("select inet_server_port()");
  }

  /** Returns the port of the server that acknowledged it. */
  int write(int id) throws SQLException {
    return ask("insert into writes values (" + id + ") returning inet_server_port()");
  }

  private int ask(String sql) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery(sql)) {
      row.next();
      return row.getInt(1);
    }
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
