/** Debian hosts that boot systemd under systemd-nspawn. */
@NullMarked
package io.fenceline.testkit.systemd;

import org.jspecify.annotations.NullMarked;
