/**
 * What is stored, under which key, and as what JSON. {@link io.fenceline.engine.store.StoreKeys}
 * lists the keys, and {@link io.fenceline.engine.store.RecordCodec} turns the records into text.
 *
 * <p>Invariants:
 *
 * <ul>
 *   <li>A plan's state and its definition match at every revision, because a definition is written
 *       only together with a state.
 *   <li>A record that cannot be read is never taken for absent, and is never overwritten.
 *   <li>Every released format stays readable. {@code StoredFormatsTest} fails when a stored field
 *       changes.
 * </ul>
 *
 * <p>A race: a commit changes a plan while a node answers a lease request. The node reads the new
 * state from the store, but its mirror still has the old definition. The hashes differ, so the node
 * reads both keys from the store at one revision, and answers from those.
 */
@NullMarked
package io.fenceline.engine.store;

import org.jspecify.annotations.NullMarked;
