package io.fenceline.standins.redfish;

import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The restore policy, shown and changed in the one resource where its vendor keeps it. */
final class PolicySetting {
  static final String BIOS = StandInSystem.PATH + "/Bios";
  static final String PENDING_BIOS = BIOS + "/Settings";
  static final String CHASSIS = "/redfish/v1/Chassis/1";
  static final String POWER = CHASSIS + "/Power";

  private final Set<Quirk> quirks;
  private volatile Vendor vendor = Vendor.OPENBMC;
  private volatile StandInRestorePolicy current = StandInRestorePolicy.ALWAYS_ON;
  private volatile @Nullable StandInRestorePolicy pending;

  PolicySetting(Set<Quirk> quirks) {
    this.quirks = quirks;
  }

  Vendor vendor() {
    return vendor;
  }

  void vendor(Vendor vendor) {
    this.vendor = vendor;
  }

  StandInRestorePolicy current() {
    return current;
  }

  void current(StandInRestorePolicy policy) {
    current = policy;
  }

  void stage(StandInRestorePolicy policy) {
    pending = policy;
  }

  void boot() {
    StandInRestorePolicy staged = pending;
    if (staged != null) {
      current = staged;
      pending = null;
    }
  }

  /** Adds the policy to a resource's document, if that is where it shows. */
  ObjectNode showIn(String path, ObjectNode document) {
    StandInRestorePolicy shown = path.equals(PENDING_BIOS) ? pending : current;
    if (shown != null && (isAt(path) || (path.equals(PENDING_BIOS) && isAt(BIOS)))) {
      JsonPointer pointer = JsonPointer.compile(vendor.policyPointer);
      document
          .withObject(pointer.head())
          .put(pointer.last().getMatchingProperty(), vendor.word(shown));
    }
    return document;
  }

  /** What a PATCH of this resource would do; empty if it is to be refused. */
  Optional<Runnable> change(String path, JsonNode body) {
    Optional<StandInRestorePolicy> wanted =
        vendor.policy(body.at(vendor.policyPointer).asString(""));
    if (path.equals(PENDING_BIOS) && isAt(BIOS)) {
      return wanted.map(policy -> () -> stage(policy));
    }
    return wanted
        .filter(policy -> isAt(path) && !path.equals(BIOS))
        .map(policy -> () -> current(quirks.contains(Quirk.IGNORES_PATCH) ? current : policy));
  }

  private boolean isAt(String path) {
    String home =
        switch (vendor) {
          case OPENBMC, HPE -> StandInSystem.PATH;
          case LENOVO -> POWER;
          case DELL, SUPERMICRO -> BIOS;
        };
    return path.equals(home) && !quirks.contains(Quirk.NO_RESTORE_POLICY);
  }
}
