/** The embedded store and the node's journal, each one SQLite file used by one thread. */
@NullMarked
package io.fenceline.app.sqlite;

import org.jspecify.annotations.NullMarked;
