/** Answers operators' commands and Git's moves, one at a time. */
@NullMarked
package io.fenceline.core.requests;

import org.jspecify.annotations.NullMarked;
