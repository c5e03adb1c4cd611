package io.fenceline.driver;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The copies of a replicated workload, as one of them sees the plan.
 *
 * @param peers its counterparts at the other sites, whatever their roles. A site that will never
 *     return is left out
 * @param required the sites that must all confirm each commit of the owner. It may be empty. It is
 *     null if the operator sets synchronous replication, and Fenceline does not
 * @param strict whether a site that is promoted must wait for standbys from its first commit on. A
 *     standby may prepare for that
 */
public record ReplicationGroup(
    List<Upstream> peers, @Nullable Set<String> required, boolean strict) {}
