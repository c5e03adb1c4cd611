package io.fenceline.kernel;

/**
 * One concern of a plan, such as collecting debts or keeping shields up. A rule looks at the draft,
 * changes the state and asks for device calls. It keeps nothing between decisions and never calls
 * another rule.
 *
 * <p>The decider applies the rules repeatedly until the state stops changing, so a rule that is
 * applied to its own result must change nothing.
 */
public interface Rule {
  void apply(Draft draft);

  default String name() {
    return getClass().getSimpleName();
  }
}
