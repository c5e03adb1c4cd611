package io.fenceline.model.plan;

import io.fenceline.driver.Place;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One way in which a plan uses a secret: who reads it, and where it goes.
 *
 * @param field the setting that names it, such as {@code secrets.API_TOKEN}
 * @param node the node that reads it; null for whichever leads
 * @param destination the settings that say where it goes and how: addresses, programs, their
 *     arguments, and what is trusted
 */
public record SecretUse(
    String secret, String driver, String field, @Nullable NodeName node, Settings destination) {

  private static final Settings NOWHERE = new Settings(Map.of());

  /** Every use in a plan, leaving out its trials. */
  public static Set<SecretUse> in(Plan plan) {
    Set<SecretUse> uses = new LinkedHashSet<>();
    for (Site site : plan.sites().values()) {
      site.targetsAndProbe().forEach(target -> uses.addAll(by(plan, site, target)));
    }
    RouteInstance.of(plan).forEach(route -> uses.addAll(by(route)));
    return uses;
  }

  /** The uses that a target has, or would have, at a site of a plan. */
  public static List<SecretUse> by(Plan plan, Site site, Target target) {
    List<@Nullable NodeName> readers = new ArrayList<>();
    Stream.of(target.runOn(), target.unfenceOn())
        .distinct()
        .forEach(place -> readers.add(place == Place.SITE ? site.node() : null));
    return by(target, readers, () -> peers(plan, site, target));
  }

  public static List<SecretUse> by(RouteInstance route) {
    List<@Nullable NodeName> readers = new ArrayList<>();
    readers.add(route.node());
    return by(route.route().target(), readers, List::of);
  }

  private static List<SecretUse> by(
      Target target, List<@Nullable NodeName> readers, Supplier<List<Settings>> peers) {
    Map<String, String> named = new TreeMap<>();
    collect("", target.settings().values(), named);
    if (named.isEmpty()) {
      return List.of();
    }
    List<Settings> destinations = new ArrayList<>(peers.get());
    Map<String, Object> own =
        withoutSecrets(
            target.settings().values(),
            key ->
                !target.settingsOfKind(SettingKind.TIMING).contains(key)
                    && !target.settingsOfKind(SettingKind.NOT_A_DESTINATION).contains(key));
    List<SecretUse> uses = new ArrayList<>();
    // A CA certificate is sent nowhere, but it decides which servers receive the other secrets.
    for (String key : target.settingsOfKind(SettingKind.CERTIFICATE_AUTHORITY)) {
      String authority = named.remove(key);
      if (authority != null) {
        own.put(key, authority);
        uses.add(new SecretUse(authority, target.driver(), key, null, NOWHERE));
      }
    }
    destinations.add(new Settings(own));
    for (NodeName node : readers) {
      for (Settings destination : destinations) {
        named.forEach(
            (field, secret) ->
                uses.add(new SecretUse(secret, target.driver(), field, node, destination)));
      }
    }
    return uses;
  }

  /** A site that sends no secret, and to which no other site sends one. */
  public static Site stripSecrets(Site site) {
    Target probe = site.probe();
    return site.withTargets(site.targets().stream().map(SecretUse::stripSecrets).toList())
        .withProbe(probe == null ? null : stripSecrets(probe));
  }

  public static Target stripSecrets(Target target) {
    Map<String, Object> values = withoutSecrets(target.settings().values(), key -> true);
    values.keySet().removeAll(target.settingsOfKind(SettingKind.PEER_HOST));
    return target.withSettings(new Settings(values));
  }

  /**
   * The other sites' addresses, if the driver sends secrets there: a standby database logs in to
   * whichever site is the owner. A trial has no peers, since it reads only its own site.
   */
  private static List<Settings> peers(Plan plan, Site site, Target target) {
    Set<String> hostKeys = target.settingsOfKind(SettingKind.PEER_HOST);
    Set<String> portKeys = target.settingsOfKind(SettingKind.PEER_PORT);
    if (hostKeys.isEmpty() || !target.isFence()) {
      return List.of();
    }
    return plan.sitesOtherThan(site.name()).stream()
        .flatMap(other -> other.targets().stream())
        .filter(peer -> peer.driver().equals(target.driver()))
        .map(peer -> peer.settings().values())
        .filter(values -> hostKeys.stream().anyMatch(values::containsKey))
        .map(
            values ->
                withoutSecrets(values, key -> hostKeys.contains(key) || portKeys.contains(key)))
        .map(Settings::new)
        .toList();
  }

  private static void collect(String path, @Nullable Object value, Map<String, String> named) {
    if (value instanceof Map<?, ?> section) {
      if (section.get("secret") instanceof String secret) {
        named.put(path, secret);
      }
      section.forEach(
          (key, part) -> collect(path.isEmpty() ? key.toString() : path + "." + key, part, named));
    } else if (value instanceof List<?> items) {
      for (int i = 0; i < items.size(); i++) {
        collect(path + "." + i, items.get(i), named);
      }
    }
  }

  /** The chosen keys, at any depth, with no reference to a secret and no section left empty. */
  private static Map<String, Object> withoutSecrets(Map<?, ?> section, Predicate<String> chosen) {
    Map<String, Object> rest = new TreeMap<>();
    section.forEach(
        (key, value) -> {
          if (chosen.test(key.toString()) && !(key.equals("secret") && value instanceof String)) {
            Object plain = plain(value, chosen);
            if (!Map.of().equals(plain)) {
              rest.put(key.toString(), plain);
            }
          }
        });
    return rest;
  }

  private static Object plain(Object value, Predicate<String> chosen) {
    if (value instanceof List<?> items) {
      return items.stream().map(item -> plain(item, chosen)).toList();
    }
    return value instanceof Map<?, ?> section ? withoutSecrets(section, chosen) : value;
  }
}
