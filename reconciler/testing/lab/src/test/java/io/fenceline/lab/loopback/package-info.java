/** The whole product as real processes on loopback, which needs no root. */
@NullMarked
package io.fenceline.lab.loopback;

import org.jspecify.annotations.NullMarked;
