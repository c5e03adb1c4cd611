/** What a node shows to Prometheus. */
@NullMarked
package io.fenceline.server.metrics;

import org.jspecify.annotations.NullMarked;
