package io.fenceline.lab.hosts;

/**
 * A table that makes a known amount of a primary's shared buffers dirty. It has one row in each
 * page, so an update changes every page and writes little WAL.
 */
public final class DirtyBuffers {
  private static final int PAGES_PER_MEGABYTE = 128;

  private final long pages;

  /** Creates the table. The server's {@code shared_buffers} must have room for it. */
  public DirtyBuffers(DatabaseHost primary, int megabytes) {
    pages = (long) megabytes * PAGES_PER_MEGABYTE;
    primary.query(
        """
        create extension pg_buffercache;
        create extension pg_prewarm;
        create table ballast (n int, filler text) with (fillfactor = 10, autovacuum_enabled = off);
        insert into ballast select 0, repeat('x', 400) from generate_series(1, %d)
        """
            .formatted(pages));
  }

  /** Changes every page, and returns how many buffers are then dirty. Fails if that is too few. */
  public long dirty(DatabaseHost primary) {
    // Without the first query, a large scan would use a small ring of buffers, and write each out.
    primary.query("select pg_prewarm('ballast'); update ballast set n = n + 1");
    return requireDirty(primary);
  }

  /** How many buffers are dirty now. Fails unless that is at least the table's size. */
  public long requireDirty(DatabaseHost primary) {
    long dirty = count(primary);
    if (dirty < pages) {
      throw new IllegalStateException(
          "%s has %d dirty buffers, and should have %d".formatted(primary.name(), dirty, pages));
    }
    return dirty;
  }

  public static long count(DatabaseHost server) {
    return Long.parseLong(server.query("select count(*) from pg_buffercache where isdirty"));
  }

  public static long megabytes(long buffers) {
    return buffers / PAGES_PER_MEGABYTE;
  }
}
