/** The driver that asks an operator's own server what the exec driver asks a program. */
@NullMarked
package io.fenceline.drivers.http;

import org.jspecify.annotations.NullMarked;
