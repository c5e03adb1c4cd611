/** Judges what the nodes found of the store and the devices. It does no I/O. */
@NullMarked
package io.fenceline.server.doctor;

import org.jspecify.annotations.NullMarked;
