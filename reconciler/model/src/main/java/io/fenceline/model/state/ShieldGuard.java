package io.fenceline.model.state;

import io.fenceline.model.plan.Shield;
import io.fenceline.model.plan.Target;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Whether the owner's shields in {@code unproven} mode must be up, and the progress towards
 * lowering them.
 *
 * @param cleanRechecks how many rechecks in a row have found every other site fenced
 * @param mark when the present recheck began, or the wait before it
 * @param rechecking true during a recheck, false during the wait before it
 */
public record ShieldGuard(
    boolean needed, int cleanRechecks, @Nullable Tick mark, boolean rechecking) {
  public static final ShieldGuard NOT_NEEDED = new ShieldGuard(false, 0, null, false);
  public static final ShieldGuard NEEDED = new ShieldGuard(true, 0, null, false);

  /** Whether one of the owner's shields must be up. */
  public boolean requires(Target shield) {
    return needed || Objects.requireNonNull(shield.shield()).mode() == Shield.Mode.ALWAYS;
  }
}
