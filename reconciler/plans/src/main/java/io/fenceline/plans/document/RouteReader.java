package io.fenceline.plans.document;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.ClientRoute;
import io.fenceline.model.plan.Endpoint;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.plans.schema.DocumentProblems;
import io.fenceline.plans.schema.DriverSettings;
import io.fenceline.plans.schema.YamlField;
import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.SourceProblem;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a plan's routes and its sites' endpoints. */
final class RouteReader {
  private static final int MAX_PORT = 65535;

  private final DriverSettings drivers;
  private final DocumentProblems errors;

  RouteReader(DriverSettings drivers, DocumentProblems errors) {
    this.drivers = drivers;
    this.errors = errors;
  }

  /** A route, and where it was written. */
  record ParsedRoute(ClientRoute route, YamlField field) {}

  /** The routes that have no problem. */
  List<ParsedRoute> read(YamlField plan, List<ParsedSite> sites) {
    String planName = plan.get("name").text().orElse("");
    List<ParsedRoute> routes = new ArrayList<>();
    for (YamlField item : withNewNames(plan)) {
      route(item, planName).ifPresent(route -> routes.add(new ParsedRoute(route, item)));
    }
    routes.stream()
        .map(ParsedRoute::route)
        .filter(route -> route.target().can(Ability.ROUTE_NEEDS_ENDPOINT))
        .findFirst()
        .ifPresent(route -> sites.forEach(site -> checkHasEndpoint(site, route)));
    checkEndpointsDiffer(sites);
    routes.stream()
        .filter(parsed -> parsed.route().target().can(Ability.ROUTE_IN_DNS))
        .findFirst()
        .ifPresent(parsed -> checkEndpointsFitDns(parsed.field(), sites));
    return routes;
  }

  /** Checks a template's routes, to which each plan may add. */
  void checkPartial(YamlField template) {
    for (YamlField item : withNewNames(template)) {
      drivers
          .namedForRoute(item.get("driver"))
          .filter(driver -> item.get("with").isPresent() && item.get("with").isValid())
          .ifPresent(
              driver -> drivers.checkPartial(driver, item.get("with").mapping(), "with", errors));
    }
  }

  /** What the site's field says, or else the address of its database if the plan has routes. */
  static @Nullable Endpoint endpoint(
      YamlField field, Collection<Description> targets, boolean routed) {
    String text = field.text().orElse(null);
    if (text == null) {
      List<Endpoint> databases =
          targets.stream()
              .flatMap(target -> Stream.ofNullable(target.replicationEndpoint()))
              .flatMap(
                  db -> Stream.ofNullable(db.host()).map(host -> new Endpoint(host, db.port())))
              .toList();
      return routed && databases.size() == 1 ? databases.get(0) : null;
    }
    int colon = text.lastIndexOf(':');
    int port = Integer.parseInt(text.substring(colon + 1));
    if (port < 1 || port > MAX_PORT) {
      field.report("%d is not a port; use one from 1 to %d".formatted(port, MAX_PORT));
    }
    return new Endpoint(text.substring(0, colon).replaceAll("[\\[\\]]", ""), port);
  }

  private static List<YamlField> withNewNames(YamlField plan) {
    Map<String, SourcePosition> seen = new HashMap<>();
    return plan.get("routes").items().stream()
        .filter(item -> ParsedSite.hasNewName(item, "the plan already has a route", seen))
        .toList();
  }

  private Optional<ClientRoute> route(YamlField field, String plan) {
    if (field.get("driver").isOmitted()) {
      field.report("this route has no driver; add \"driver\"");
    }
    Driver driver = drivers.namedForRoute(field.get("driver")).orElse(null);
    if (driver == null || !field.get("with").isValid()) {
      return Optional.empty();
    }
    return drivers
        .describe(driver, field.get("with").mapping(), "with", errors)
        .filter(described -> field.isValid())
        .map(described -> route(field, plan, driver, described))
        .filter(route -> isUsable(route, field));
  }

  private static ClientRoute route(
      YamlField field, String plan, Driver driver, DriverSettings.Described described) {
    Description description = described.description();
    String name = field.get("name").text().orElseThrow();
    Optional<String> node = field.get("node").text();
    String identity = description.identity().isEmpty() ? plan + "/" + name : description.identity();
    String scope = description.abilities().contains(Ability.ROUTE_PER_PLAN) ? plan + "/" : "";
    String place = description.local() ? node.map(each -> "@" + each).orElse("") : "";
    Duration timeout = field.get("timeout_seconds").seconds().orElse(ClientRoute.DEFAULT_TIMEOUT);
    Target target =
        new Target(
            new TargetName(name),
            Target.Role.ROUTE,
            driver.name(),
            described.settings(),
            Layer.NETWORK,
            0,
            false,
            description.place(),
            description.place(),
            timeout,
            driver.name() + ":" + scope + identity + place,
            description.abilities(),
            description.credentialKeys(),
            driver.settingKinds(),
            null,
            null,
            null);
    return new ClientRoute(
        target,
        node.map(NodeName::new).orElse(null),
        field.get("hold_seconds").seconds().orElse(ClientRoute.defaultHoldLimit(timeout)));
  }

  private static boolean isUsable(ClientRoute route, YamlField field) {
    if (!route.target().can(Ability.ROUTE)) {
      field.report(
          "with these settings the %s driver cannot route clients; change them"
              .formatted(route.driver()));
    } else if (route.runsAtEverySite() && route.node() != null) {
      field
          .get("node")
          .reportAtKey(
              "the %s driver runs on the node of every site; remove node"
                  .formatted(route.driver()));
    } else if (!route.runsAtEverySite()
        && route.target().runOn() == Place.SITE
        && route.node() == null) {
      field.report(
          "with these settings the %s driver acts on the host that runs it, and the leader can be any host; add \"node\""
              .formatted(route.driver()));
    } else if (route.holdLimit().compareTo(route.target().timeout()) <= 0) {
      field
          .get("hold_seconds")
          .report(
              "the hold could end while it still waits for open transactions; raise hold_seconds above timeout_seconds, which is "
                  + SecondsText.format(route.target().timeout()));
    } else {
      return true;
    }
    return false;
  }

  /** Otherwise the route would work until the first move, and then strand its clients. */
  private static void checkEndpointsFitDns(YamlField route, List<ParsedSite> sites) {
    Set<Integer> ports = new TreeSet<>();
    for (ParsedSite site : sites) {
      Endpoint endpoint = site.site().endpoint();
      if (endpoint == null) {
        continue;
      }
      ports.add(endpoint.port());
      if (endpoint.host().matches("[^.:]*\\.?")) {
        site.field()
            .reportAtKey(
                "DNS cannot send clients to the short host name %s; give %s an endpoint with an IP address or a full host name"
                    .formatted(SourceProblem.quote(endpoint.host()), site.name()));
      }
    }
    if (ports.size() > 1) {
      route.report(
          "DNS carries no port, and the sites' endpoints have the ports %s; use the same port at every site"
              .formatted(ports));
    }
  }

  private static void checkEndpointsDiffer(List<ParsedSite> sites) {
    Map<Endpoint, SiteName> seen = new HashMap<>();
    for (ParsedSite site : sites) {
      Endpoint endpoint = site.site().endpoint();
      SiteName first = endpoint == null ? null : seen.putIfAbsent(endpoint, site.name());
      if (first != null) {
        site.field()
            .get("endpoint")
            .report(
                "%s is also the endpoint of %s, so no route could tell the two apart; give each site its own"
                    .formatted(endpoint, first));
      }
    }
  }

  private static void checkHasEndpoint(ParsedSite site, ClientRoute route) {
    if (site.site().endpoint() == null
        && site.hasAllTargets()
        && site.field().get("endpoint").isValid()) {
      site.field()
          .reportAtKey(
              "the route %s needs to know where clients reach %s; add endpoint: \"HOST:PORT\", or give its database a host"
                  .formatted(route.name(), site.name()));
    }
  }
}
