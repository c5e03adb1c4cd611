package io.fenceline.model.state;

import io.fenceline.model.plan.Target;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Which of the owner's shields must be up, and the progress towards lowering them.
 *
 * @param needed whether those in {@code unproven} mode must be
 * @param cleanRechecks how many rechecks in a row have found every other site fenced
 * @param mark when the present recheck began, or the wait before it
 * @param rechecking true during a recheck, false during the wait before it
 * @param neededForDebt whether those in {@code debt} mode must be
 */
public record ShieldGuard(
    boolean needed,
    int cleanRechecks,
    @Nullable Tick mark,
    boolean rechecking,
    Boolean neededForDebt) {
  public static final ShieldGuard NOT_NEEDED = new ShieldGuard(false, 0, null, false, false);
  public static final ShieldGuard NEEDED = new ShieldGuard(true, 0, null, false, false);

  public ShieldGuard {
    // Format 1 has no such field.
    neededForDebt = Objects.requireNonNullElse(neededForDebt, false);
  }

  /** Waiting for a recheck since a tick, or making one. */
  public static ShieldGuard counting(int cleanRechecks, Tick mark, boolean rechecking) {
    return new ShieldGuard(true, cleanRechecks, mark, rechecking, false);
  }

  public ShieldGuard withNeededForDebt(boolean value) {
    return new ShieldGuard(needed, cleanRechecks, mark, rechecking, value);
  }

  /** Whether one of the owner's shields must be up. */
  public boolean requires(Target shield) {
    return switch (Objects.requireNonNull(shield.shield()).mode()) {
      case ALWAYS -> true;
      case UNPROVEN -> needed;
      case DEBT -> neededForDebt;
    };
  }
}
