/**
 * Finds the token of a request, and reads and edits a node's tokens file. The cluster's own tokens
 * and revocations are in the engine.
 */
@NullMarked
package io.fenceline.server.auth;

import org.jspecify.annotations.NullMarked;
