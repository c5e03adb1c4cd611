/** Real PostgreSQL servers, and a client that remembers which writes they acknowledged. */
@NullMarked
package io.fenceline.testkit.postgres;

import org.jspecify.annotations.NullMarked;
