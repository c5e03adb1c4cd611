package io.fenceline.driver;

import java.time.Duration;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a driver can say of a target from its settings alone. Make one with {@link #builder}. The
 * plan reader takes the target's defaults from it, and refuses a plan that uses the target in a
 * role or on a node that it does not allow.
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
 * @param roles the roles that a target with the ability {@link Ability#FENCE} may have
 * @param runsOn the nodes on which a plan may run the target's calls
 * @param needsNetworks whether, as a shield, it blocks only the networks in its {@link Perimeter}.
 *     Every other site must then list its networks
 * @param whyUnprovable why a check with these settings can never read FENCED, and the fix. Such a
 *     target is refused unless it is optional
 * @param replicationEndpoint where the workload serves its standbys, which no shield may block
 * @param passwordExposure present if other users of the node's host can read the device's password
 * @param fixedWait present if the settings make every fence wait. The target's time-out must be
 *     longer
 */
public record Description(
    Layer layer,
    Place place,
    String identity,
    boolean local,
    Set<Ability> abilities,
    Set<String> credentialKeys,
    @Nullable Expiry expiry,
    boolean unfencesAtSite,
    Set<Role> roles,
    RunsOn runsOn,
    boolean needsNetworks,
    @Nullable String whyUnprovable,
    @Nullable ReplicationEndpoint replicationEndpoint,
    @Nullable PasswordExposure passwordExposure,
    @Nullable FixedWait fixedWait) {

  /** What {@link Fence#fence} is used for. */
  public enum Role {
    /** It stops the writes of the target's own site. */
    FENCE,
    /** It blocks the other sites in {@link Call#perimeter}, while its own site owns the plan. */
    SHIELD
  }

  /** The values that a plan may give {@code run_on} and {@code unfence_on}. */
  public enum RunsOn {
    ANY_NODE,
    /** The driver acts on the host that runs it, so on the leader it would act on the wrong one. */
    SITE_ONLY,
    /**
     * As {@link #SITE_ONLY}, except in a demo on one machine, where the leader runs every target of
     * this driver in the plan.
     */
    SITE_ONLY_OR_ALL_ON_LEADER
  }

  /**
   * The TCP port on which a workload serves clients and standbys.
   *
   * @param product names the workload in messages, such as "PostgreSQL"
   * @param host its name or address as the other sites see it, if the settings give one
   */
  public record ReplicationEndpoint(String product, @Nullable String host, int port) {}

  /**
   * For {@code fenceline doctor}: a program puts the password on a command line.
   *
   * @param remedy what to use in its place, as an instruction to an operator
   */
  public record PasswordExposure(String program, String remedy) {}

  /**
   * Time that a fence spends waiting, however quick the device is.
   *
   * @param cause the settings that ask for it, as a plan spells them
   */
  public record FixedWait(Duration length, String cause) {}

  /** Describes a device that may have either role and run on any node. */
  public Description(
      Layer layer,
      Place place,
      String identity,
      boolean local,
      Set<Ability> abilities,
      Set<String> credentialKeys,
      @Nullable Expiry expiry,
      boolean unfencesAtSite) {
    this(
        layer,
        place,
        identity,
        local,
        abilities,
        credentialKeys,
        expiry,
        unfencesAtSite,
        Set.of(Role.values()),
        RunsOn.ANY_NODE,
        false,
        null,
        null,
        null,
        null);
  }

  /** The same, for a device that is unfenced from where it is fenced. */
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

  /** The same, for anything but a dead-man switch. */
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
    roles = Set.copyOf(roles);
    Objects.requireNonNull(runsOn);
  }

  /** Starts a description with no abilities, either role and any node. */
  public static Builder builder(Layer layer, Place place, String identity) {
    return new Builder(layer, place, identity);
  }

  /** Each method sets the {@link Description} component of its name. */
  public static final class Builder {
    private final Layer layer;
    private final Place place;
    private final String identity;
    private final Set<Ability> abilities = EnumSet.noneOf(Ability.class);
    private final Set<String> credentialKeys = new HashSet<>();
    private boolean local;
    private @Nullable Expiry expiry;
    private boolean unfencesAtSite;
    private Set<Role> roles = Set.of(Role.values());
    private RunsOn runsOn = RunsOn.ANY_NODE;
    private boolean needsNetworks;
    private @Nullable String whyUnprovable;
    private @Nullable ReplicationEndpoint replicationEndpoint;
    private @Nullable PasswordExposure passwordExposure;
    private @Nullable FixedWait fixedWait;

    private Builder(Layer layer, Place place, String identity) {
      this.layer = layer;
      this.place = place;
      this.identity = identity;
    }

    /** Adds to the abilities given so far. */
    public Builder abilities(Ability... more) {
      Collections.addAll(abilities, more);
      return this;
    }

    /** Adds to the keys given so far. */
    public Builder credentialKeys(String... more) {
      Collections.addAll(credentialKeys, more);
      return this;
    }

    public Builder roles(Role first, Role... others) {
      roles = EnumSet.of(first, others);
      return this;
    }

    public Builder local(boolean value) {
      local = value;
      return this;
    }

    public Builder expiry(Expiry value) {
      expiry = value;
      return this;
    }

    public Builder unfencesAtSite(boolean value) {
      unfencesAtSite = value;
      return this;
    }

    public Builder runsOn(RunsOn value) {
      runsOn = value;
      return this;
    }

    public Builder needsNetworks(boolean value) {
      needsNetworks = value;
      return this;
    }

    public Builder whyUnprovable(String value) {
      whyUnprovable = value;
      return this;
    }

    public Builder replicationEndpoint(ReplicationEndpoint value) {
      replicationEndpoint = value;
      return this;
    }

    public Builder passwordExposure(PasswordExposure value) {
      passwordExposure = value;
      return this;
    }

    public Builder fixedWait(FixedWait value) {
      fixedWait = value;
      return this;
    }

    public Description build() {
      return new Description(
          layer,
          place,
          identity,
          local,
          abilities,
          credentialKeys,
          expiry,
          unfencesAtSite,
          roles,
          runsOn,
          needsNetworks,
          whyUnprovable,
          replicationEndpoint,
          passwordExposure,
          fixedWait);
    }
  }
}
