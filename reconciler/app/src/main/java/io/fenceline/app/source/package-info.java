/** Turns a repository's files into validated plans, or into every problem that they have. */
@NullMarked
package io.fenceline.app.source;

import org.jspecify.annotations.NullMarked;
