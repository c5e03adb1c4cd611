package io.fenceline.engine.store;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.TargetState;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;

/** The quick way to write a record, and to read one that has no field unknown to this build. */
final class PlainRecords {
  private static final Pattern ENVELOPE = Pattern.compile("\\{\"format\":([0-9]{1,9}),\"value\":");
  private static final String STATE = "{\"plan\":";

  private static final KnownPlans PLANS = new KnownPlans();

  static final ObjectReader STRICT =
      Json.MAPPER.reader().with(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

  /** A record leaves out its null fields. */
  static final JsonMapper TERSE =
      Json.MAPPER
          .rebuild()
          .changeDefaultPropertyInclusion(
              all ->
                  all.withValueInclusion(JsonInclude.Include.NON_NULL)
                      .withContentInclusion(JsonInclude.Include.ALWAYS))
          .build();

  /** It reads a plan only as a number that stands for the reader's attribute. */
  private static final JsonMapper REUSING =
      TERSE
          .rebuild()
          .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .addModule(
              new SimpleModule("reuse")
                  .addSerializer(Plan.class, new PlanWriter())
                  .addDeserializer(Plan.class, new PlanFromAttribute())
                  .addSerializer(TargetState.class, new ReusedText()))
          .build();

  private PlainRecords() {}

  static void warmUp(Class<?> type) {
    Json.MAPPER.readerFor(type);
    TERSE.writerFor(type);
    REUSING.writerFor(type);
    if (type == PlanState.class) {
      REUSING.readerFor(type);
    }
  }

  static String write(Object envelope) {
    return REUSING.writeValueAsString(envelope);
  }

  /** Null for any other text, whether damaged or a newer build's. */
  static <T> @Nullable T read(String text, Class<T> type) {
    Matcher envelope = ENVELOPE.matcher(text);
    int format = envelope.lookingAt() ? Integer.parseInt(envelope.group(1)) : 0;
    if (format < RecordCodec.OLDEST_FORMAT || format > RecordCodec.FORMAT) {
      return null;
    }
    if (type == PlanState.class && text.startsWith(STATE, envelope.end())) {
      return type.cast(readState(text, envelope.end() + STATE.length()));
    }
    if (type == Plan.class) {
      return type.cast(readPlan(text, envelope.end()));
    }
    return parse(STRICT, text, type);
  }

  private static @Nullable PlanState readState(String text, int planAt) {
    KnownPlans.Known known = PLANS.at(text, planAt);
    if (known != null) {
      String rest = text.substring(0, planAt) + 0 + text.substring(planAt + known.length());
      return text.startsWith(",", planAt + known.length())
          ? parse(REUSING.reader().withAttribute(Plan.class, known.plan()), rest, PlanState.class)
          : null;
    }
    PlanState state = parse(STRICT, text, PlanState.class);
    if (state != null && text.startsWith("{", planAt)) {
      PLANS.learn(state.plan(), text, planAt);
    }
    return state;
  }

  private static @Nullable Plan readPlan(String text, int planAt) {
    KnownPlans.Known known = PLANS.at(text, planAt);
    if (known != null && text.substring(planAt + known.length()).equals("}")) {
      PLANS.keep(new KnownPlans.Known(known.plan(), text, planAt, known.length()));
      return known.plan();
    }
    Plan plan = parse(STRICT, text, Plan.class);
    if (plan != null) {
      PLANS.learn(plan, text, planAt);
    }
    return plan;
  }

  private static <T> @Nullable T parse(ObjectReader reader, String text, Class<T> type) {
    try (JsonParser in = reader.createParser(text)) {
      boolean plain =
          in.nextToken() == JsonToken.START_OBJECT
              && "format".equals(in.nextName())
              && in.nextToken() == JsonToken.VALUE_NUMBER_INT
              && "value".equals(in.nextName())
              && in.nextToken() == JsonToken.START_OBJECT;
      T value = plain ? in.readValueAs(type) : null;
      return in.nextToken() == JsonToken.END_OBJECT && in.nextToken() == null ? value : null;
    } catch (JacksonException e) {
      return null;
    }
  }

  private static final class PlanWriter extends ValueSerializer<Plan> {
    @Override
    public void serialize(Plan plan, JsonGenerator out, SerializationContext context) {
      out.writeRawValue(PLANS.textOf(plan));
    }
  }

  private static final class PlanFromAttribute extends ValueDeserializer<Plan> {
    @Override
    public Plan deserialize(JsonParser in, DeserializationContext context) {
      return in.hasToken(JsonToken.VALUE_NUMBER_INT)
          ? (Plan) context.getAttribute(Plan.class)
          : (Plan) context.handleUnexpectedToken(Plan.class, in);
    }
  }
}
