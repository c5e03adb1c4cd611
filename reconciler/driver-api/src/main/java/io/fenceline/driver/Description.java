package io.fenceline.driver;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a driver can say of a target from its settings alone.
 *
 * @param layer the default layer
 * @param place where calls run by default
 * @param identity names the physical thing; equal for any two spellings of one device. Empty where
 *     the driver keeps a thing of its own for each target
 * @param local whether the identity means something only on the node that runs the call
 * @param credentialKeys the settings that only grant access, and so may change mid-operation
 * @param expiry present exactly when the settings describe a dead-man switch
 * @param unfencesAtSite whether only the fenced host can release the fence, wherever other calls
 *     run
 */
public record Description(
    Layer layer,
    Place place,
    String identity,
    boolean local,
    Set<Ability> abilities,
    Set<String> credentialKeys,
    @Nullable Expiry expiry,
    boolean unfencesAtSite) {
  /** Describes a device that is unfenced from where it is fenced. */
  public Description(
      Layer layer,
      Place place,
      String identity,
      boolean local,
      Set<Ability> abilities,
      Set<String> credentialKeys,
      @Nullable Expiry expiry) {
    this(layer, place, identity, local, abilities, credentialKeys, expiry, false);
  }

  /** Describes anything but a dead-man switch. */
  public Description(
      Layer layer,
      Place place,
      String identity,
      boolean local,
      Set<Ability> abilities,
      Set<String> credentialKeys) {
    this(layer, place, identity, local, abilities, credentialKeys, null);
  }

  public Description {
    abilities = Set.copyOf(abilities);
    credentialKeys = Set.copyOf(credentialKeys);
  }
}
