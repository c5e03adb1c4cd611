package io.fenceline.engine.store;

import io.fenceline.engine.port.Store;
import io.fenceline.model.plan.Plan;

/**
 * A plan as it was read from the store, either as a blob of the accepted commit or as a definition.
 *
 * @param hash the SHA-256 of the stored text, by which other records refer to it
 */
public record HashedPlan(String hash, Plan plan) {
  public static HashedPlan read(Store.Entry entry) {
    return new HashedPlan(Sha256.of(entry.value()), RecordCodec.decode(entry, Plan.class).value());
  }
}
