package io.fenceline.model.plan;

import io.fenceline.driver.Perimeter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A shield's own fields, with its policy resolved.
 *
 * @param policy the name of the policy that supplied them, if one did
 * @param ports the TCP ports that it guards; empty means all
 */
public record Shield(
    Mode mode, @Nullable String policy, List<Integer> ports, List<Perimeter.Allowance> allow) {
  /** When the shield stands at the owner's site. */
  public enum Mode {
    /** While another site is not proven fenced. */
    UNPROVEN,
    ALWAYS,
    /** Only while another site owes a fence or is found running. */
    DEBT
  }
}
