package io.fenceline.driver;

import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the commits of a running primary wait for. All positions are on one scale, and grow as the
 * primary writes.
 *
 * @param written the end of its log. Every commit that was acknowledged before this reading is at
 *     or before it
 * @param released how far standbys have confirmed enough for commits to be acknowledged. It is
 *     {@code written} if commits wait for nobody, and null if too few standbys are connected
 * @param confirmed for each site that is connected, how much of the log is safely on its disk
 * @param waitsFor the sites that {@link SynchronousCommit#applyRequired} has put in force. It is
 *     null if the setting in force is the operator's
 * @param needed how many standbys the setting in force waits for
 * @param eligible how many connected clients could be among those, whether or not they are sites
 */
public record CommitState(
    long written,
    @Nullable Long released,
    Map<String, Long> confirmed,
    @Nullable Set<String> waitsFor,
    int needed,
    int eligible) {}
