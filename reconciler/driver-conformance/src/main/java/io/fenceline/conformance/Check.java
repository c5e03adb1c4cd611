package io.fenceline.conformance;

import java.util.Locale;

/** The checks in the order in which they run, and the drivers that each applies to. */
enum Check {
  THE_SCHEMA_IS_VALID_AND_THE_SETTINGS_FIT_IT,
  DESCRIBE_IS_PURE_AND_THE_DEVICE_HAS_ITS_ABILITIES,
  A_PROBE_SEES_A_LIVE_DEVICE,
  A_CHANGE_MADE_TWICE_IS_MADE_ONCE,
  A_FALSE_SUCCESS_IS_CAUGHT,
  AN_ECHOED_SECRET_IS_NOT_REPEATED,
  NOTHING_PILES_UP,
  A_HUNG_DEVICE_IS_SILENCE_BY_THE_DEADLINE,
  A_DEAD_DEVICE_IS_SILENCE_BY_THE_DEADLINE;

  String title() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  boolean appliesTo(Subject subject) {
    return switch (this) {
      case THE_SCHEMA_IS_VALID_AND_THE_SETTINGS_FIT_IT,
          DESCRIBE_IS_PURE_AND_THE_DEVICE_HAS_ITS_ABILITIES,
          NOTHING_PILES_UP ->
          true;
      case A_PROBE_SEES_A_LIVE_DEVICE -> !subject.changes();
      case A_CHANGE_MADE_TWICE_IS_MADE_ONCE -> subject.changes();
      case A_FALSE_SUCCESS_IS_CAUGHT -> subject.changes() && subject.suffers(Fault.LYING);
      case AN_ECHOED_SECRET_IS_NOT_REPEATED ->
          !subject.rig.secrets().isEmpty() && subject.suffers(Fault.ECHOING);
      case A_HUNG_DEVICE_IS_SILENCE_BY_THE_DEADLINE -> subject.suffers(Fault.HUNG);
      case A_DEAD_DEVICE_IS_SILENCE_BY_THE_DEADLINE -> subject.suffers(Fault.DEAD);
    };
  }

  void run(Subject subject) throws Exception {
    try (Session session = new Session(subject)) {
      Behaviour behaviour = new Behaviour(subject, session);
      switch (this) {
        case THE_SCHEMA_IS_VALID_AND_THE_SETTINGS_FIT_IT -> Declarations.checkSchema(subject);
        case DESCRIBE_IS_PURE_AND_THE_DEVICE_HAS_ITS_ABILITIES ->
            Declarations.checkDescription(subject, session);
        case A_PROBE_SEES_A_LIVE_DEVICE -> behaviour.seesALiveDevice();
        case A_CHANGE_MADE_TWICE_IS_MADE_ONCE -> behaviour.repeatsNothing();
        case A_FALSE_SUCCESS_IS_CAUGHT -> behaviour.catchesALie();
        case AN_ECHOED_SECRET_IS_NOT_REPEATED -> behaviour.meetsAnEcho();
        case NOTHING_PILES_UP -> behaviour.pilesNothingUp();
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
