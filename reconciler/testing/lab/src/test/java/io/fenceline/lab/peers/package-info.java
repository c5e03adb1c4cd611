/** Benchmarks that run Fenceline beside Patroni, Pacemaker and etcd's own gateway. */
@NullMarked
package io.fenceline.lab.peers;

import org.jspecify.annotations.NullMarked;
