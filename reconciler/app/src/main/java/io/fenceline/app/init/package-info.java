/** The repository that a new user starts from. */
@NullMarked
package io.fenceline.app.init;

import org.jspecify.annotations.NullMarked;
