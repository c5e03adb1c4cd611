/**
 * A node's Prometheus metrics. {@code NodeMetrics} counts events as they happen. Gauges are built
 * anew from the node's mirror at each scrape, by {@code ClusterGauges} and {@code PlanGauges}.
 */
@NullMarked
package io.fenceline.server.metrics;

import org.jspecify.annotations.NullMarked;
