package io.fenceline.drivers.support;

import io.fenceline.driver.Outcome;

/** The outcomes of {@code setRestorePolicy}, for the IPMI and Redfish drivers. */
public final class RestorePolicyOutcomes {
  private RestorePolicyOutcomes() {}

  /**
   * A host that is off may have been fenced again since the call was issued. Restoring its policy
   * would let it boot after a power cut.
   */
  public static Outcome hostIsOff() {
    return Outcome.failed(
        "the host is not on, so it may be fenced: its restore policy is left as it is");
  }

  /** Done only if the policy that was read afterwards is the one wanted. */
  public static Outcome readBack(String wanted, String found, String bmcAnswer) {
    return found.equals(wanted)
        ? Outcome.done("the restore policy is " + wanted)
        : Outcome.failed(
            "the restore policy is still %s, not %s (%s)".formatted(found, wanted, bmcAnswer));
  }
}
