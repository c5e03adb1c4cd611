package io.fenceline.model.state;

import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.SecretUse;
import io.fenceline.model.plan.SortedCopies;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Where a plan may send its secrets. Every use in the plan in force is bound, so only the others
 * are recorded.
 *
 * @param others the uses that an earlier version had, or that an admin approved and are not in
 *     force yet
 * @param namedIn for each secret that the plan named before it was adopted, the commit that did.
 *     Other new plans of that commit may name it too.
 */
public record SecretBindings(List<SecretUse> others, Map<String, String> namedIn) {
  public static final SecretBindings NONE = new SecretBindings(List.of(), Map.of());

  public SecretBindings {
    others = List.copyOf(others);
    namedIn = SortedCopies.copyOf(namedIn);
  }

  /** Every use that is bound while a plan is in force. */
  public Set<SecretUse> all(Plan inForce) {
    Set<SecretUse> all = SecretUse.in(inForce);
    all.addAll(others);
    return all;
  }

  /** These bindings and some more, as they are recorded beside a plan in force. */
  public SecretBindings plus(Collection<SecretUse> uses, Plan inForce) {
    Set<SecretUse> rest = new LinkedHashSet<>(others);
    rest.addAll(uses);
    rest.removeAll(SecretUse.in(inForce));
    return new SecretBindings(List.copyOf(rest), namedIn);
  }

  /** Records the commit for each secret of a plan that none of the bound uses names. */
  public SecretBindings withNewSecretsOf(Plan plan, Set<SecretUse> bound, String commit) {
    Map<String, String> named = new TreeMap<>();
    SecretUse.in(plan).forEach(use -> named.put(use.secret(), commit));
    bound.forEach(use -> named.remove(use.secret()));
    named.putAll(namedIn);
    return new SecretBindings(others, named);
  }
}
