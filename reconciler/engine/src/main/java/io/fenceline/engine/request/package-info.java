/**
 * What any node does for a caller of the API: status from the mirror, leases from the store,
 * commands through the leader.
 */
@NullMarked
package io.fenceline.engine.request;

import org.jspecify.annotations.NullMarked;
