/** Bearer tokens and their roles, kept as hashes in a file on each node. */
@NullMarked
package io.fenceline.server.auth;

import org.jspecify.annotations.NullMarked;
