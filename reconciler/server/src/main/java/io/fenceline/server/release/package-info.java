/**
 * What an operator can do on a host without the store, for when Fenceline itself is in the way.
 * {@code fenceline release} removes start gates, and {@code fenceline relax --local} releases
 * waiting commits. Both record who did it.
 */
@NullMarked
package io.fenceline.server.release;

import org.jspecify.annotations.NullMarked;
