package io.fenceline.standins.redfish;

import java.util.concurrent.atomic.AtomicBoolean;

/** The host behind a stand-in BMC. Its methods are called from the BMC's threads. */
public interface PowerSwitch {
  boolean isOn();

  void powerOn();

  /** Cuts the power with no warning to the host. */
  void powerOff();

  /** A switch that is wired to nothing and only remembers its position. */
  static PowerSwitch unwired(boolean initiallyOn) {
    AtomicBoolean on = new AtomicBoolean(initiallyOn);
    return new PowerSwitch() {
      @Override
      public boolean isOn() {
        return on.get();
      }

      @Override
      public void powerOn() {
        on.set(true);
      }

      @Override
      public void powerOff() {
        on.set(false);
      }
    };
  }
}
