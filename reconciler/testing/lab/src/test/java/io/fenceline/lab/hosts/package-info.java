/** Hosts that boot systemd and install the Debian package, and the tests that run on them. */
@NullMarked
package io.fenceline.lab.hosts;

import org.jspecify.annotations.NullMarked;
