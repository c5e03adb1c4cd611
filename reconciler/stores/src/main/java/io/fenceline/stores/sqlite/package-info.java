/** The embedded store and the node's journal, each one SQLite file used by one thread. */
@NullMarked
package io.fenceline.stores.sqlite;

import org.jspecify.annotations.NullMarked;
