/** The driver that scales a Kubernetes workload to zero, or shields it with a NetworkPolicy. */
@NullMarked
package io.fenceline.drivers.kubernetes;

import org.jspecify.annotations.NullMarked;
