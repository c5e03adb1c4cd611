/** A route through PgBouncer, which keeps clients waiting during a switchover. */
@NullMarked
package io.fenceline.drivers.pgbouncer;

import org.jspecify.annotations.NullMarked;
