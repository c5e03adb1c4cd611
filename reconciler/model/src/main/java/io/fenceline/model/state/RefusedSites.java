package io.fenceline.model.state;

import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.SortedCopies;
import java.util.Set;

/**
 * The sites of its own zone whose addresses a site's shields refuse, because they owe a fence.
 *
 * @param since when the set last changed. A shield that was raised earlier has the old rules
 */
public record RefusedSites(Set<SiteName> sites, Tick since) {
  public RefusedSites {
    sites = SortedCopies.copyOf(sites);
  }
}
