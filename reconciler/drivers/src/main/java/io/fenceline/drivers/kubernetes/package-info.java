/**
 * The driver for a StatefulSet or Deployment. {@code ScaleFence} scales it to zero, and {@code
 * ScaleDownProof} decides whether its pods have really stopped. {@code NetworkPolicyShield} is the
 * shield. The driver keeps its state in annotations, so any node can take over a call.
 */
@NullMarked
package io.fenceline.drivers.kubernetes;

import org.jspecify.annotations.NullMarked;
