package io.fenceline.conformance.toy;

import io.fenceline.conformance.RestoreSetting;
import io.fenceline.conformance.WorkloadHost;
import io.fenceline.driver.Call;
import io.fenceline.driver.Machine;
import io.fenceline.driver.Outcome;

/** The toy's host: its workload's start gate and its restore policy, with one flaw or none. */
final class ToyHost implements WorkloadHost, RestoreSetting {
  private final Flaw flaw;
  private boolean running = true;
  private boolean gated;
  private boolean permitted;
  private boolean fenced;
  private long fencedAt;
  private String restorePolicy;

  ToyHost(Flaw flaw) {
    this.flaw = flaw;
  }

  void turn(boolean fence, Call call) {
    fenced = fence;
    running = !fence;
    if (fence) {
      fencedAt = call.generation();
      restorePolicy = flaw == Flaw.FENCE_KEEPS_POLICY ? restorePolicy : null;
    } else {
      gated |= flaw != Flaw.UNFENCE_LEAVES_NO_GATE;
      permitted = true;
    }
  }

  Outcome installGate() {
    gated = true;
    permitted |= flaw != Flaw.INSTALL_BLOCKS_RESTART && (running || fenced);
    permitted |= flaw == Flaw.INSTALL_PERMITS_A_PRIMARY;
    return Outcome.done("");
  }

  Outcome permitStandby() {
    if (!gated) {
      return Outcome.done("");
    }
    return permitted || running || fenced || flaw == Flaw.PRIMARY_PASSES_AS_STANDBY
        ? permit()
        : Outcome.failed("a primary");
  }

  Outcome permitPrimary(Call call) {
    boolean stale = call.generation() < fencedAt && flaw != Flaw.ACCEPTS_OLD_LEASE;
    boolean late = call.deadline().expired() && flaw != Flaw.PERMITS_LATE;
    return stale || late ? Outcome.failed("refused") : permit();
  }

  private Outcome permit() {
    boolean starts = !permitted || flaw == Flaw.RESTARTS_WHAT_WAS_STOPPED;
    permitted = true;
    if (starts) {
      start();
    }
    return Outcome.done("");
  }

  Outcome removeGate() {
    gated = false;
    permitted = false;
    running |= flaw == Flaw.REMOVAL_STARTS;
    return Outcome.done("");
  }

  Machine machine() {
    return new Machine(null, null, flaw == Flaw.POLICY_NOT_REPORTED ? null : restorePolicy);
  }

  void setRestorePolicy(String policy) {
    restorePolicy = flaw == Flaw.POLICY_NOT_SET ? null : policy;
  }

  @Override
  public void reboot() {
    permitted = false;
    start();
  }

  @Override
  public void start() {
    running = !fenced && (permitted || !gated);
  }

  @Override
  public void stop() {
    running = false;
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  @Override
  public void switchOnAfterPowerCut() {
    restorePolicy = "on";
  }

  @Override
  public boolean staysOffAfterPowerCut() {
    return restorePolicy == null;
  }
}
