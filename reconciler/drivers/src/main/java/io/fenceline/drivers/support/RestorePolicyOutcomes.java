package io.fenceline.drivers.support;

import io.fenceline.driver.Outcome;

/** How setting a BMC's restore policy back ends. */
public final class RestorePolicyOutcomes {
  private RestorePolicyOutcomes() {}

  /** A call that arrives after a later fence must not make that fence transient. */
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
