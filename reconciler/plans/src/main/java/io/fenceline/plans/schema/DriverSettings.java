package io.fenceline.plans.schema;

import io.fenceline.driver.Description;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Settings;
import io.fenceline.plans.yaml.SourceProblem;
import io.fenceline.plans.yaml.Yaml;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Finds the driver that a document names, and checks its settings with that driver. */
public final class DriverSettings {
  /** Settings that their driver accepts, and what it says of them. */
  public record Described(Settings settings, Description description) {}

  private final DriverCatalog catalog;
  private final SchemaValidator schemas;

  public DriverSettings(DriverCatalog catalog, SchemaValidator schemas) {
    this.catalog = catalog;
    this.schemas = schemas;
  }

  public Optional<Driver> find(String name) {
    return catalog.find(name);
  }

  /** The driver that a target's or a policy's field names; an unknown one is reported. */
  public Optional<Driver> named(YamlField field) {
    String name = field.text().orElse(null);
    if (name == null) {
      return Optional.empty();
    }
    if (name.equals(DriverCatalog.PROBE)) {
      field.report(
          "the probe driver only checks a workload, and cannot be a target; use the site's \"probe\" field");
      return Optional.empty();
    }
    Optional<Driver> driver = catalog.find(name).filter(found -> !DriverCatalog.isForRoutes(found));
    if (driver.isEmpty() && catalog.forRoutes().containsKey(name)) {
      field.report(
          "the " + name + " driver only routes clients; move this under the plan's \"routes\"");
    } else if (driver.isEmpty()) {
      List<String> names = catalog.forTargets().stream().map(Driver::name).toList();
      field.report(
          catalog.noSuchDriver(SourceProblem.quote(name)) + "; " + Spelling.suggest(name, names));
    }
    return driver;
  }

  /** The driver that a route's field names; an unknown one is reported. */
  public Optional<Driver> namedForRoute(YamlField field) {
    Map<String, Driver> known = catalog.forRoutes();
    field
        .text()
        .filter(name -> !known.containsKey(name))
        .ifPresent(
            name ->
                field.report(
                    catalog.noSuchDriver(SourceProblem.quote(name))
                        + " for routes; "
                        + Spelling.suggest(name, List.copyOf(known.keySet()))));
    return field.text().map(known::get);
  }

  /** The settings of which a probe has exactly one: those that its schema's oneOf requires. */
  public List<String> probeForms() {
    return catalog.find(DriverCatalog.PROBE).stream()
        .map(probe -> JsonMapper.shared().readTree(probe.schema()))
        .flatMap(schema -> schema.findPath("oneOf").valueStream())
        .flatMap(form -> form.path("required").valueStream())
        .map(JsonNode::asString)
        .toList();
  }

  public void checkPartial(Driver driver, Yaml.Mapping with, String key, DocumentProblems errors) {
    schemas.checkSettings(driver, with, SourceProblem.quote(key), false, errors);
  }

  /** Checks and describes the settings that belong in a field, reporting what is wrong. */
  public Optional<Described> describe(
      Driver driver, Yaml.Mapping with, String key, DocumentProblems errors) {
    // Apart from the document's findings: an anchor's settings may suit one driver and not another.
    DocumentProblems own = new DocumentProblems();
    schemas.checkSettings(driver, with, SourceProblem.quote(key), true, own);
    errors.list().addAll(own.list());
    if (!own.list().isEmpty()) {
      return Optional.empty();
    }
    Settings settings = new Settings(with.plain());
    try {
      Description description = driver.describe(settings);
      Optional<String> breach = DriverContract.violation(description);
      if (breach.isEmpty()) {
        return Optional.of(new Described(settings, description));
      }
      errors.report(
          with.at(),
          "the %s driver is faulty: its description of these settings %s; tell its author"
              .formatted(driver.name(), breach.get()));
      return Optional.empty();
    } catch (RuntimeException e) {
      // Only a DeviceException's message is meant for users; another may quote a URL's password.
      String cause =
          e instanceof DeviceException
              ? "%.1000s".formatted(e.getMessage())
              : e.getClass().getSimpleName();
      errors.report(
          with.at(),
          "the %s driver cannot use these settings: %s; correct them"
              .formatted(driver.name(), cause));
      return Optional.empty();
    }
  }
}
