/** What a node shows to Prometheus. */
@NullMarked
package io.fenceline.app.metrics;

import org.jspecify.annotations.NullMarked;
