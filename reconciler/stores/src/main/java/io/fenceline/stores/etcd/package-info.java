/**
 * The store on etcd. It uses jetcd's gRPC stubs and not its client, which retries calls and resumes
 * watches unasked. All of its state belongs to one thread, which also does the I/O.
 */
@NullMarked
package io.fenceline.stores.etcd;

import org.jspecify.annotations.NullMarked;
