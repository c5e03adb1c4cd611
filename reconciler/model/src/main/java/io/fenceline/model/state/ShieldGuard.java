package io.fenceline.model.state;

import io.fenceline.model.plan.Shield;
import io.fenceline.model.plan.Target;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Whether the owner's {@code unproven} shields must stand, and how near they are to coming down.
 *
 * @param cleanRechecks how many rechecks in a row have found every other site fenced
 * @param mark when the present recheck, or the wait for it, began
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
