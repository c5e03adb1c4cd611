package io.fenceline.driver;

import java.util.List;

/**
 * What a shield blocks.
 *
 * @param ports the TCP ports that it guards; empty means all
 * @param reject the other sites' networks, in CIDR form
 * @param replicas addresses or networks inside those that must still get through
 * @param allow the policy's further exceptions
 */
public record Perimeter(
    List<Integer> ports, List<String> reject, List<String> replicas, List<Allowance> allow) {
  /** Traffic that passes a shield. An empty list means any source, or any port. */
  public record Allowance(List<String> from, List<Integer> ports) {}
}
