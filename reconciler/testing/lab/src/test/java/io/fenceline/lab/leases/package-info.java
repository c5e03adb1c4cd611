/**
 * What workloads and load balancers get from leases, using the files in docs/examples as they are.
 */
@NullMarked
package io.fenceline.lab.leases;

import org.jspecify.annotations.NullMarked;
