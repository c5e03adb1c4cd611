/**
 * The checks of {@code fenceline doctor}. The engine collects what etcd and each node answer, and
 * {@code DoctorReport} runs the {@code *Checks} classes over that. Nothing here does I/O.
 */
@NullMarked
package io.fenceline.server.doctor;

import org.jspecify.annotations.NullMarked;
