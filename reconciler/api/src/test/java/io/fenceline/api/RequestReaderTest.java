package io.fenceline.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.fenceline.engine.store.Json;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class RequestReaderTest {
  private static final String SECRET = "fl_secret";

  /** Values of each JSON type, including those that a lenient reader would coerce. */
  private static final Map<String, List<String>> VALUES =
      Map.of(
          "null", List.of("null"),
          "boolean", List.of("true"),
          "integer", List.of("1", "0"),
          "number", List.of("1.5", "1.0"),
          "string", List.of("'true'", "'1'", "''", "' '", "'null'", "'" + SECRET + "'"),
          "array", List.of("[]", "[true]", "[1]", "['" + SECRET + "']"),
          "object", List.of("{}", "{'value':'" + SECRET + "'}"));

  static Stream<Class<? extends ApiRequest>> requests() {
    return Stream.of(ApiRequest.class.getDeclaredClasses())
        .filter(type -> type.isRecord() && ApiRequest.class.isAssignableFrom(type))
        .map(type -> type.asSubclass(ApiRequest.class));
  }

  @ParameterizedTest
  @MethodSource("requests")
  void everyFieldRefusesEveryOtherTypeWithoutQuotingTheValue(Class<? extends ApiRequest> type) {
    for (var field : RequestField.schemaOf(type).path("properties").properties()) {
      String wanted = field.getValue().path("type").asString("string");
      VALUES.forEach(
          (given, values) -> {
            if (given.equals(wanted) || (given.equals("integer") && wanted.equals("number"))) {
              return;
            }
            for (String value : values) {
              ObjectNode body = validBody(type).set(field.getKey(), json(value));
              InvalidRequestException refusal = refusal(body.toString(), type);
              assertThat(refusal).as("%s", body).isNotNull();
              assertThat(refusal.status()).isEqualTo(422);
              assertThat(refusal.path()).as("%s", body).isEqualTo(field.getKey());
              assertThat(refusal).hasMessageStartingWith("must be").hasMessageNotContaining(SECRET);
            }
          });
    }
  }

  @ParameterizedTest
  @MethodSource("requests")
  void whatTheClientWritesIsReadBackUnchanged(Class<? extends ApiRequest> type) {
    ApiRequest request = RequestReader.read(Json.MAPPER.writeValueAsBytes(validBody(type)), type);

    assertThat(RequestReader.read(Json.MAPPER.writeValueAsBytes(request), type)).isEqualTo(request);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          Failover | {'too':'dc2'}                                 | too             | is not a field here; the fields are to, planned,
          Failover | {'to':'a','attest':{'site':'b'}}              | attest.site     | is not a field here; the fields are sites, reason
          Failover | {'to':'a','attest':{'sites':[],'reason':'x'}} | attest.sites    | must have from 1 to 64 items
          Failover | {'to':'a','attest':{'sites':['b',null]}}      | attest.sites[1] | must be text
          Failover | {'to':'a','attest':{'sites':['b','c d']}}     | attest.sites[1] | must be a name
          Failover | {'to':'a','attest':{},'attest':{}}            | attest          | is given more than once
          Failover | {'attest':{'sites':[],'sites':[]}}            | sites           | is given more than once
          Failover | {'to':'a','tag':''}                           | tag             | must be a name
          Failover | {'to':'a','expected_generation':-1}           | expected_generation | must be a whole number from 0
          Failover | {'to':'a','expected_generation':99999999999999999999} | expected_generation | must be a whole number
          Readings | {'level':1001}                                | level           | must be a whole number from 1 to 1000
          Readings | {'level':4294967297}                          | level           | must be a whole number from 1 to 1000
          Pause    | {'seconds':0}                                 | seconds         | must be a number from 0.001 to 31622400
          Pause    | {'seconds':31622400.001}                      | seconds         | must be a number
          Pause    | {'seconds':1e999999999}                       | seconds         | must be a number
          Prepare  | {'seconds':0.0001}                            | seconds         | must be 0 or a number from 0.001
          Prepare  | {'seconds':1,'reason':'\u200b'}               | reason          | must not be blank
          Recover  | {'owner':'a','above_generation':1000000000000001} | above_generation | must be a whole number
          Evacuate | {'from':'a','to':'a'}                         | to              | must not be the site
          Evacuate | {'from':'a','to':'b','selector':'='}          | selector        | cannot be read
          Evacuate | {'from':'a','to':'b','parallel':0}            | parallel        | must be a whole number from 1
          Evacuate | {'from':'a','to':'b','max_loss_bytes':1,'planned':true} | max_loss_bytes | cannot be combined with
          """)
  void aRefusalNamesTheFieldAndTheCause(String name, String body, String path, String fault) {
    var type = requests().filter(each -> each.getSimpleName().equals(name)).findAny().orElseThrow();

    InvalidRequestException refusal = refusal(body.replace('\'', '"'), type);

    assertThat(refusal).hasMessageStartingWith(fault);
    assertThat(refusal.path()).isEqualTo(path);
  }

  /** The fields that a request cannot do without. */
  private static ObjectNode validBody(Class<?> type) {
    ObjectNode body =
        (ObjectNode)
            json(
                "{'to':'b','from':'a','owner':'a','reason':'x','seconds':1.5,'commit':'0123abc',"
                    + "'name':'ci','role':'admin'}");
    return body.retain(RequestField.allOf(type).stream().map(RequestField::name).toList());
  }

  private static InvalidRequestException refusal(String body, Class<? extends ApiRequest> type) {
    return catchThrowableOfType(
        InvalidRequestException.class, () -> RequestReader.read(body.getBytes(UTF_8), type));
  }

  private static JsonNode json(String singleQuoted) {
    return Json.MAPPER.readTree(singleQuoted.replace('\'', '"'));
  }
}
