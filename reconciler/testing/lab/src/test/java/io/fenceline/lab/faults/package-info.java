/** Seeded faults on the lab's real sites, a history of what clients saw, and its checker. */
@NullMarked
package io.fenceline.lab.faults;

import org.jspecify.annotations.NullMarked;
