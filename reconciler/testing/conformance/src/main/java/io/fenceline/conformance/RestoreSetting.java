package io.fenceline.conformance;

/** What a host does when mains power returns, read and set without the driver. */
public interface RestoreSetting {
  /** Sets a policy under which a running host comes back after a power cut. */
  void switchOnAfterPowerCut() throws Exception;

  /** Whether the policy is to stay off. */
  boolean staysOffAfterPowerCut() throws Exception;
}
