/**
 * The {@code sql-token} driver. The rules are in the database, in {@code
 * docs/examples/sql-token.sql}, so that a paused node can hold no lock there.
 */
@NullMarked
package io.fenceline.drivers.sqltoken;

import org.jspecify.annotations.NullMarked;
