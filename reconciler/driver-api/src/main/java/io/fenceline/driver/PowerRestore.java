package io.fenceline.driver;

/** A power fence that sets its host to stay off after a power cut, and can undo that setting. */
public interface PowerRestore extends Fence {
  /**
   * Sets what the host does when mains power returns. It does not switch the host on or off.
   *
   * @param policy a {@link Machine#restorePolicy} that this device reported earlier
   */
  Outcome setRestorePolicy(Call call, String policy);
}
