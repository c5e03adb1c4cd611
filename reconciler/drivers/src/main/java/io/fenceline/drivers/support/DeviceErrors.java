package io.fenceline.drivers.support;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import java.util.function.Supplier;

/**
 * Runs a driver's code, and turns its exceptions into results. "No answer" stays distinct from a
 * refusal, since the engine retries the two at different rates.
 */
public final class DeviceErrors {
  private DeviceErrors() {}

  public static Reading catchAsReading(Supplier<Reading> check) {
    try {
      return check.get();
    } catch (NoAnswerException e) {
      return Reading.noAnswer(DeviceText.messageOf(e));
    } catch (AnotherMachineException e) {
      return Reading.misconfigured(DeviceText.messageOf(e)).withMachine(e.found());
    } catch (ConfigurationException e) {
      return Reading.misconfigured(DeviceText.messageOf(e));
    } catch (DeviceException e) {
      return Reading.unknown(DeviceText.messageOf(e));
    }
  }

  public static Outcome catchAsOutcome(Supplier<Outcome> change) {
    try {
      return change.get();
    } catch (NoAnswerException e) {
      return Outcome.noAnswer(DeviceText.messageOf(e));
    } catch (DeviceException e) {
      return Outcome.failed(DeviceText.messageOf(e));
    }
  }

  public static Readiness catchAsReadiness(Supplier<Readiness> check) {
    try {
      return check.get();
    } catch (DeviceException e) {
      return Readiness.notReady(DeviceText.messageOf(e));
    }
  }
}
