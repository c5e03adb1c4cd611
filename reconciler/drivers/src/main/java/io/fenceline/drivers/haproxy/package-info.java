/** The driver for a server's fence or a shield in HAProxy, through its runtime API. */
@NullMarked
package io.fenceline.drivers.haproxy;

import org.jspecify.annotations.NullMarked;
