package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.ReplicationGroup;
import java.util.Optional;

/**
 * The {@code application_name} under which a site streams while Fenceline manages synchronous
 * replication. Each site needs its own, and by default all of Debian's servers share one.
 */
final class StandbyName {
  private static final String NAME = "application_name";

  /**
   * Keeps the operator's name, which their own synchronous_standby_names may need again. It has no
   * effect there, because a WAL receiver sets this option itself.
   */
  private static final String OPERATORS_NAME = "fallback_application_name";

  private StandbyName() {}

  static String of(String site) {
    return SlotRecord.defaultSlot(site);
  }

  /** The link with the site's name, or in manual mode with the operator's name back in place. */
  static Conninfo applyTo(Conninfo link, Call call) {
    ReplicationGroup group = call.group();
    if (group == null) {
      return link;
    }
    String own = of(call.site());
    Optional<String> present = link.get(NAME);
    if (group.required() != null) {
      return present.equals(Optional.of(own))
          ? link
          : link.with(OPERATORS_NAME, present.orElse("")).with(NAME, own);
    }
    Optional<String> kept = link.get(OPERATORS_NAME);
    return present.equals(Optional.of(own)) && kept.isPresent()
        ? link.without(NAME, OPERATORS_NAME).with(NAME, kept.filter(name -> !name.isEmpty()))
        : link;
  }
}
