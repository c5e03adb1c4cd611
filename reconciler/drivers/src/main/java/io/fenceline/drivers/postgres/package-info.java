/**
 * The driver for PostgreSQL. It works through PostgreSQL's own programs, run as the data
 * directory's owner, so that it gets in wherever that user's psql does.
 */
@NullMarked
package io.fenceline.drivers.postgres;

import org.jspecify.annotations.NullMarked;
