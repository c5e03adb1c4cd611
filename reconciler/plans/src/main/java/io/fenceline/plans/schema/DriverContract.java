package io.fenceline.plans.schema;

import com.networknt.schema.SchemaException;
import io.fenceline.driver.Description;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Expiry;
import io.fenceline.plans.yaml.SourceProblem;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Checks that a plugin's name, schema and descriptions are fit to store and to validate plans with.
 */
final class DriverContract {
  private static final Pattern NAME = Pattern.compile("[a-z]([a-z0-9-]{0,61}[a-z0-9])?");

  /** {@code fenceline schema} has these beside the drivers. */
  private static final Set<String> RESERVED =
      Set.of(
          EditorSchemas.PLAN,
          EditorSchemas.POLICY,
          EditorSchemas.TEMPLATE,
          EditorSchemas.DEVICE,
          "secret");

  private static final int MAX_SCHEMA_CHARS = 1 << 20;
  private static final int MAX_IDENTITY_CHARS = 128 << 10;
  private static final int MAX_KEY_LIST_CHARS = 4096;
  private static final Duration LONGEST_EXPIRY = Duration.ofDays(1);

  private DriverContract() {}

  /** What is wrong with a driver's name or schema. */
  static Optional<String> violation(Driver driver) {
    if (!NAME.matcher(driver.name()).matches()) {
      return Optional.of(
          SourceProblem.quote(driver.name())
              + " cannot name a driver; use up to 63 lower-case letters, digits and inner dashes, starting with a letter");
    }
    if (RESERVED.contains(driver.name())) {
      return Optional.of("the name " + driver.name() + " is reserved; choose another");
    }
    if (driver.settingKinds().toString().length() > MAX_KEY_LIST_CHARS) {
      return Optional.of(
          "the setting kinds of the " + driver.name() + " driver are too long to store");
    }
    return schemaViolation(driver.schema())
        .map(why -> "the schema of the " + driver.name() + " driver " + why);
  }

  /** What makes a description unusable. */
  static Optional<String> violation(@Nullable Description description) {
    if (description == null
        || description.layer() == null
        || description.place() == null
        || description.identity() == null) {
      return Optional.of("is null, or has a null in it");
    }
    if (description.identity().length() > MAX_IDENTITY_CHARS
        || String.join(",", description.credentialKeys()).length() > MAX_KEY_LIST_CHARS) {
      return Optional.of("is too long to store");
    }
    if (description.roles().isEmpty()) {
      return Optional.of("allows no role");
    }
    Expiry expiry = description.expiry();
    if (expiry != null
        && (expiry.after() == null
            || expiry.after().isNegative()
            || expiry.after().compareTo(LONGEST_EXPIRY) > 0)) {
      return Optional.of("has an expiry that is not between zero and one day");
    }
    return Optional.empty();
  }

  private static Optional<String> schemaViolation(String text) {
    if (text.length() > MAX_SCHEMA_CHARS) {
      return Optional.of("is larger than 1 MiB");
    }
    try {
      JsonNode schema = JsonMapper.shared().readTree(text);
      if (!schema.isObject()) {
        return Optional.of("is not a JSON object");
      }
      return foreignReference(schema)
          .map(
              target ->
                  "refers to "
                      + SourceProblem.quote(target)
                      + ", and nothing is fetched; inline it")
          .or(
              () ->
                  new SchemaValidator()
                      .firstSchemaError(schema)
                      .map(flaw -> "is not valid: " + flaw));
    } catch (JacksonException e) {
      return Optional.of("is not JSON: " + e.getOriginalMessage());
    } catch (SchemaException | IllegalArgumentException e) {
      return Optional.of("is not valid: " + e.getMessage());
    } catch (StackOverflowError e) {
      return Optional.of("refers to itself without end");
    }
  }

  private static Optional<String> foreignReference(JsonNode schema) {
    return Stream.of("$ref", "$dynamicRef", "$schema")
        .flatMap(keyword -> schema.findValues(keyword).stream())
        .filter(JsonNode::isString)
        .map(JsonNode::asString)
        .filter(target -> !target.startsWith("#"))
        .filter(
            target ->
                !target.equals(SchemaValidator.SECRET) && !target.equals(SchemaValidator.DIALECT))
        .findFirst();
  }
}
