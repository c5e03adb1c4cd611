package io.fenceline.drivers.ipmi;

import io.fenceline.conformance.RestoreSetting;

/**
 * ipmi_sim has a fixed restore policy. This keeps one for it, and passes on every other request.
 */
final class ModelledRestorePolicy implements RestoreSetting {
  private static final String SET_POLICY = "0x00 0x06 ";
  private static final int ALWAYS_OFF = 0;
  private static final int PREVIOUS = 1;

  private volatile int policy = ALWAYS_OFF;

  IpmiTransport inFrontOf(IpmiTransport bmc) {
    return (request, deadline) -> {
      if (request.bytes().startsWith(SET_POLICY)) {
        policy = Integer.decode(request.bytes().substring(SET_POLICY.length()));
        return new byte[0];
      }
      byte[] reply = bmc.send(request, deadline);
      if (request.equals(IpmiTransport.Request.CHASSIS_STATUS)) {
        reply[0] = (byte) ((reply[0] & ~0x60) | (policy << 5));
      }
      return reply;
    };
  }

  @Override
  public void switchOnAfterPowerCut() {
    policy = PREVIOUS;
  }

  @Override
  public boolean staysOffAfterPowerCut() {
    return policy == ALWAYS_OFF;
  }
}
