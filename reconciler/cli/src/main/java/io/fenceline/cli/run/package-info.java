/** {@code fenceline run}: keeps a command's processes alive only while its site holds the lease. */
@NullMarked
package io.fenceline.cli.run;

import org.jspecify.annotations.NullMarked;
