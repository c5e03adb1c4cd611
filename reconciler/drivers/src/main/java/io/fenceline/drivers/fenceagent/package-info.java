/** The driver that runs a ClusterLabs fence agent. */
@NullMarked
package io.fenceline.drivers.fenceagent;

import org.jspecify.annotations.NullMarked;
