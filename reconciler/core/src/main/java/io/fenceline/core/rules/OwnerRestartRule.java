package io.fenceline.core.rules;

import io.fenceline.core.draft.Draft;
import io.fenceline.core.site.OwnerRestart;
import io.fenceline.core.state.Phase;

/** Has the other sites read when a gated owner is not running, as {@link OwnerRestart} needs. */
final class OwnerRestartRule implements Rule {
  @Override
  public void apply(Draft draft) {
    if (draft.state().phase() == Phase.ACTIVE && draft.state().operation() == null) {
      draft
          .owner()
          .flatMap(OwnerRestart::stoppedAt)
          .ifPresent(
              since ->
                  draft
                      .nonOwners()
                      .forEach(site -> draft.refresh(site, site.site().workloads(), since)));
    }
  }
}
