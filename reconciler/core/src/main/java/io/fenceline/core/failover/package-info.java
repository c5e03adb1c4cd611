/**
 * Whether an operation may start and how it would go. Commands, dry runs, automatic failover and
 * the status all ask here.
 */
@NullMarked
package io.fenceline.core.failover;

import org.jspecify.annotations.NullMarked;
