package io.fenceline.conformance;

import io.fenceline.driver.Ability;
import java.util.Locale;

/** The checks in the order in which they run, and the drivers that each applies to. */
enum ConformanceCheck {
  THE_SCHEMA_IS_VALID_AND_THE_SETTINGS_FIT_IT,
  DESCRIBE_IS_PURE_AND_THE_DEVICE_HAS_ITS_ABILITIES,
  A_PROBE_SEES_A_LIVE_DEVICE,
  A_CHANGE_MADE_TWICE_IS_MADE_ONCE,
  AFTER_A_REBOOT_A_PRIMARY_WAITS_FOR_ITS_PERMIT,
  A_GATE_IS_INSTALLED_AND_REMOVED_WITHOUT_DISRUPTION,
  A_PERMIT_DOES_NOT_UNDO_A_FENCE,
  A_RESTART_KEEPS_THE_ROLE,
  COMMITS_WAIT_FOR_THE_REQUIRED_SITES,
  THE_RESTORE_POLICY_IS_PUT_BACK,
  A_ROUTE_POINTED_TWICE_IS_POINTED_ONCE,
  A_HOLD_LASTS_UNTIL_ITS_RELEASE,
  A_HOLD_WAITS_FOR_THE_WORK_UNDER_WAY,
  A_FALSE_SUCCESS_IS_CAUGHT,
  AN_ECHOED_SECRET_IS_NOT_REPEATED,
  NOTHING_PILES_UP,
  A_HUNG_DEVICE_IS_SILENCE_BY_THE_DEADLINE,
  A_DEAD_DEVICE_IS_SILENCE_BY_THE_DEADLINE;

  String title() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  boolean appliesTo(DriverUnderTest subject) {
    return switch (this) {
      case THE_SCHEMA_IS_VALID_AND_THE_SETTINGS_FIT_IT,
          DESCRIBE_IS_PURE_AND_THE_DEVICE_HAS_ITS_ABILITIES,
          NOTHING_PILES_UP ->
          true;
      case A_PROBE_SEES_A_LIVE_DEVICE -> !subject.changes();
      case A_CHANGE_MADE_TWICE_IS_MADE_ONCE -> subject.changes();
      case AFTER_A_REBOOT_A_PRIMARY_WAITS_FOR_ITS_PERMIT,
          A_GATE_IS_INSTALLED_AND_REMOVED_WITHOUT_DISRUPTION,
          A_PERMIT_DOES_NOT_UNDO_A_FENCE ->
          subject.can(Ability.START_GATE);
      case A_RESTART_KEEPS_THE_ROLE -> subject.can(Ability.RESTART);
      case COMMITS_WAIT_FOR_THE_REQUIRED_SITES -> subject.can(Ability.SYNCHRONOUS_COMMIT);
      case THE_RESTORE_POLICY_IS_PUT_BACK -> subject.can(Ability.POWER_RESTORE);
      case A_ROUTE_POINTED_TWICE_IS_POINTED_ONCE -> subject.can(Ability.ROUTE);
      case A_HOLD_LASTS_UNTIL_ITS_RELEASE, A_HOLD_WAITS_FOR_THE_WORK_UNDER_WAY ->
          subject.can(Ability.ROUTE_HOLD);
      case A_FALSE_SUCCESS_IS_CAUGHT ->
          (subject.changes() || subject.can(Ability.ROUTE)) && subject.canHave(Fault.LYING);
      case AN_ECHOED_SECRET_IS_NOT_REPEATED ->
          !subject.rig.secrets().isEmpty() && subject.canHave(Fault.ECHOING);
      case A_HUNG_DEVICE_IS_SILENCE_BY_THE_DEADLINE -> subject.canHave(Fault.HUNG);
      case A_DEAD_DEVICE_IS_SILENCE_BY_THE_DEADLINE -> subject.canHave(Fault.DEAD);
    };
  }

  void run(DriverUnderTest subject) throws Exception {
    try (CheckSession session = new CheckSession(subject)) {
      BehaviourChecks behaviour = new BehaviourChecks(subject, session);
      switch (this) {
        case THE_SCHEMA_IS_VALID_AND_THE_SETTINGS_FIT_IT -> DeclarationChecks.checkSchema(subject);
        case DESCRIBE_IS_PURE_AND_THE_DEVICE_HAS_ITS_ABILITIES ->
            DeclarationChecks.checkDescription(subject, session);
        case A_PROBE_SEES_A_LIVE_DEVICE -> behaviour.seesALiveDevice();
        case A_CHANGE_MADE_TWICE_IS_MADE_ONCE -> behaviour.changesAreIdempotent();
        case AFTER_A_REBOOT_A_PRIMARY_WAITS_FOR_ITS_PERMIT ->
            new StartGateChecks(subject, session).holdsAPrimary();
        case A_GATE_IS_INSTALLED_AND_REMOVED_WITHOUT_DISRUPTION ->
            new StartGateChecks(subject, session).installsAndRemoves();
        case A_PERMIT_DOES_NOT_UNDO_A_FENCE ->
            new StartGateChecks(subject, session).respectsAFence();
        case THE_RESTORE_POLICY_IS_PUT_BACK ->
            PowerRestoreChecks.putsThePolicyBack(subject, session);
        case A_RESTART_KEEPS_THE_ROLE -> new RestartChecks(subject, session).keepsTheRole();
        case COMMITS_WAIT_FOR_THE_REQUIRED_SITES ->
            new SynchronousCommitChecks(subject, session).commitsWaitUntilAFence();
        case A_ROUTE_POINTED_TWICE_IS_POINTED_ONCE ->
            new RouteChecks(subject, session).pointsOnce();
        case A_HOLD_LASTS_UNTIL_ITS_RELEASE ->
            new RouteChecks(subject, session).holdsUntilTheRelease();
        case A_HOLD_WAITS_FOR_THE_WORK_UNDER_WAY ->
            new RouteChecks(subject, session).waitsForWork();
        case A_FALSE_SUCCESS_IS_CAUGHT -> behaviour.detectsAFalseSuccess();
        case AN_ECHOED_SECRET_IS_NOT_REPEATED -> behaviour.hidesAnEchoedSecret();
        case NOTHING_PILES_UP -> behaviour.leaksNoThreads();
        case A_HUNG_DEVICE_IS_SILENCE_BY_THE_DEADLINE -> behaviour.reportsSilence(Fault.HUNG);
        case A_DEAD_DEVICE_IS_SILENCE_BY_THE_DEADLINE -> behaviour.reportsSilence(Fault.DEAD);
      }
      session.finish();
    } catch (AssertionError broken) {
      // Build tools show a dynamic test by its number alone.
      throw new AssertionError(title() + ": " + broken.getMessage(), broken);
    }
  }
}
