/**
 * API tokens: their roles, plan scopes and expiry, and the file that holds their hashes. {@code
 * fenceline token} edits the file, and a running node notices the change at its next request.
 */
@NullMarked
package io.fenceline.server.auth;

import org.jspecify.annotations.NullMarked;
