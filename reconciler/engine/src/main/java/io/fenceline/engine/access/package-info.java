/**
 * Tokens for the whole cluster, and the expiry of each node's certificates.
 *
 * <p>The cluster has two sets, the issued tokens and the revocations. Both are keyed by a token's
 * hash, and an entry never changes. The store and each node's journal hold a copy, and {@link
 * io.fenceline.engine.access.ClusterTokens} adds to each what the other has. So tokens work without
 * etcd, and neither a wiped store nor an old snapshot undoes a revocation that any node has seen. A
 * revocation overrides an issued token and every tokens file, and is never deleted.
 *
 * <p>Each node also publishes what its own files hold, so that any node can list it, revoke it by
 * name, and warn of its expiry. That grants nothing at another node.
 */
@NullMarked
package io.fenceline.engine.access;

import org.jspecify.annotations.NullMarked;
