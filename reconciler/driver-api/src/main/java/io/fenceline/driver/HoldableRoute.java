package io.fenceline.driver;

/** A route that can keep clients waiting during a switchover, so that they see no error. */
public interface HoldableRoute extends RouteDevice {
  /**
   * Keeps new work waiting, and is DONE once the work under way has ended. If that has not happened
   * by the deadline, it fails and leaves the hold in place. It may be repeated.
   *
   * @param owner the site that is about to hand the plan over
   */
  Outcome hold(Call call, RouteDestination owner);

  /**
   * Lets clients go on. It follows every hold, even a failed one, and is DONE if nothing is held.
   *
   * @param owner the plan's owner, or its last one if it has none
   */
  Outcome release(Call call, RouteDestination owner);
}
