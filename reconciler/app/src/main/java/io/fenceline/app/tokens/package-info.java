/** Bearer tokens and their roles, kept as hashes in a file on each node. */
@NullMarked
package io.fenceline.app.tokens;

import org.jspecify.annotations.NullMarked;
