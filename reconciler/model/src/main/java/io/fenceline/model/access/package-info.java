/** Tokens, their revocations, and the certificates that nodes use. */
@NullMarked
package io.fenceline.model.access;

import org.jspecify.annotations.NullMarked;
