package io.fenceline.drivers.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.NoAnswerException;
import java.math.BigDecimal;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Runs the SQL of one drill check, and judges its value. The outcome is shown to viewers, so it has
 * the value only if that is a number or a boolean, and of an error only the code.
 */
final class DrillQuery {
  /**
   * The query travels as hexadecimal, so psql sees no backslash command in it. A loop's cursor
   * takes one statement only, which therefore cannot leave the read-only transaction.
   */
  private static final String RUN =
      """
      do $$ declare found_row record; row_count int := 0; answer text := ''; begin
        for found_row in execute convert_from(decode('%s', 'hex'), 'UTF8') loop
          row_count := row_count + 1;
          exit when row_count > 1;
          select count(*) || ' ' || coalesce(min(json_typeof(value)), 'null') || ' '
              || encode(convert_to(found_row::text, 'UTF8'), 'hex')
            into answer from json_each(to_json(found_row));
        end loop;
        perform set_config('fenceline.answer', row_count || ' ' || answer, true);
      exception when others or query_canceled or assert_failure then
        perform set_config('fenceline.answer', 'error ' || sqlstate, true);
      end $$""";

  private static final Pattern ANSWER = Pattern.compile("1 1 (\\w+) ((?:[0-9a-f]{2})*+)");
  private static final Pattern NUMBER =
      Pattern.compile("[-+]?(\\d{1,100}(\\.\\d{0,100})?|\\.\\d{1,100})([eE][-+]?\\d{1,3})?");

  /** By SQLSTATE, or by its first two characters. */
  private static final Map<String, String> ERRORS =
      Map.ofEntries(
          Map.entry("42601", "it has a syntax error"),
          Map.entry("42P01", "a table does not exist in this database"),
          Map.entry("42703", "a column does not exist"),
          Map.entry("42883", "a function or operator does not exist"),
          Map.entry("3F000", "a schema does not exist"),
          Map.entry("42501", "it needs more than the right to read"),
          Map.entry("25006", "it tries to write"),
          Map.entry("42P11", "it is not one query"),
          Map.entry("57014", "it did not finish in time"),
          Map.entry("08", "it needs another server, which the copy cannot reach"),
          Map.entry("22", "a value is not valid for its type or operation"),
          Map.entry("53", "the copy ran out of memory or disk"),
          Map.entry("58", "a file could not be read"),
          Map.entry("XX", "the data may be corrupt"));

  private DrillQuery() {}

  static Outcome run(Psql reader, String sql, String expected, Deadline deadline) {
    long millis = Deadlines.justBefore(deadline).remaining().toMillis();
    List<String> fields;
    try {
      fields =
          reader.query(
              deadline,
              "set client_connection_check_interval = '1s'",
              "set statement_timeout = " + Math.max(1, Math.min(millis, Integer.MAX_VALUE)),
              "begin read only",
              RUN.formatted(HexFormat.of().formatHex(sql.getBytes(UTF_8))),
              "show fenceline.answer",
              "rollback");
    } catch (NoAnswerException e) {
      return Outcome.noAnswer("the copy did not answer the query");
    } catch (DeviceException mayQuoteData) {
      return Outcome.failed("the query's session failed, or its value is too long");
    }
    String answer = fields.get(0);
    if (answer.matches("error \\w{5}")) {
      String code = answer.substring("error ".length());
      String cause = ERRORS.getOrDefault(code, ERRORS.get(code.substring(0, 2)));
      return Outcome.failed(
          "the query failed with SQLSTATE " + code + (cause == null ? "" : ": " + cause));
    }
    Matcher one = ANSWER.matcher(answer);
    if (one.matches()) {
      String row = new String(HexFormat.of().parseHex(one.group(2)), UTF_8);
      return compare(one.group(1), onlyField(row), expected);
    }
    return Outcome.failed(
        "the query must return one value, and returned "
            + (answer.startsWith("0")
                ? "no row"
                : answer.startsWith("2") ? "several rows" : "a row that has not one column"));
  }

  /** The field of a row such as {@code ("a ""b""")}. */
  private static String onlyField(String row) {
    String field = row.substring(1, row.length() - 1);
    return field.startsWith("\"")
        ? field.substring(1, field.length() - 1).replaceAll("([\"\\\\])\\1", "$1")
        : field;
  }

  /** The type is the one that the value would have in JSON. */
  private static Outcome compare(String type, String value, String expected) {
    boolean isNumber = type.equals("number") && NUMBER.matcher(value).matches();
    boolean isBoolean = type.equals("boolean");
    String truth = String.valueOf(value.startsWith("t"));
    boolean equal;
    if (isBoolean) {
      equal = List.of(truth, truth.substring(0, 1)).contains(expected.toLowerCase(Locale.ROOT));
    } else if (isNumber && NUMBER.matcher(expected).matches()) {
      equal = new BigDecimal(value).compareTo(new BigDecimal(expected)) == 0;
    } else {
      equal = !type.equals("null") && value.equals(expected);
    }
    String shown =
        isBoolean ? truth : isNumber ? value : type.equals("null") ? "null" : "another value";
    return equal
        ? Outcome.done("returned " + (isBoolean || isNumber ? shown : "the expected value"))
        : Outcome.failed("expected " + expected + ", and the query returned " + shown);
  }
}
