package io.fenceline.drivers.support;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import java.util.function.Supplier;

/** Turns a call's exceptions into its results, keeping silence and refusal apart. */
public final class Attempts {
  private Attempts() {}

  public static Reading reading(Supplier<Reading> check) {
    try {
      return check.get();
    } catch (NoAnswerException e) {
      return Reading.noAnswer(Text.of(e));
    } catch (AnotherMachineException e) {
      return Reading.misconfigured(Text.of(e)).withMachine(e.found());
    } catch (ConfigurationException e) {
      return Reading.misconfigured(Text.of(e));
    } catch (DeviceException e) {
      return Reading.unknown(Text.of(e));
    }
  }

  public static Outcome outcome(Supplier<Outcome> change) {
    try {
      return change.get();
    } catch (NoAnswerException e) {
      return Outcome.noAnswer(Text.of(e));
    } catch (DeviceException e) {
      return Outcome.failed(Text.of(e));
    }
  }

  public static Readiness readiness(Supplier<Readiness> check) {
    try {
      return check.get();
    } catch (DeviceException e) {
      return Readiness.notReady(Text.of(e));
    }
  }
}
