/** {@code fenceline init}: the repository that a new user starts from. */
@NullMarked
package io.fenceline.cli.init;

import org.jspecify.annotations.NullMarked;
