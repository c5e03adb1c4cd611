/** Errors for people, and the reading of small files, shared by the command line and the server. */
@NullMarked
package io.fenceline.support;

import org.jspecify.annotations.NullMarked;
