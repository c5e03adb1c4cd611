package io.fenceline.engine.store;

import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Tick;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.function.BiConsumer;
import java.util.function.Function;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.KeyDeserializer;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;

/**
 * How the model's types are written as JSON: snake case, names as strings, and durations as
 * seconds.
 */
public final class Json {
  public static final JsonMapper MAPPER =
      JsonMapper.builder()
          .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .enable(MapperFeature.INFER_RECORD_GETTERS_FROM_COMPONENTS_ONLY)
          .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          // A flag that a later format added is false in the records that lack it.
          .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
          .addModule(StoredNames.module())
          .addModule(scalars())
          .build();

  private Json() {}

  private static SimpleModule scalars() {
    SimpleModule module = new SimpleModule();
    text(module, PlanName.class, PlanName::new);
    text(module, SiteName.class, SiteName::new);
    text(module, TargetName.class, TargetName::new);
    text(module, NodeName.class, NodeName::new);
    text(module, OperationId.class, OperationId::new);
    scalar(
        module,
        Generation.class,
        (value, out) -> out.writeNumber(value.value()),
        in -> new Generation(in.getLongValue()));
    scalar(
        module,
        Tick.class,
        (value, out) -> out.writeNumber(value.value()),
        in -> new Tick(in.getLongValue()));
    scalar(
        module,
        Duration.class,
        (value, out) ->
            out.writeNumber(BigDecimal.valueOf(value.toNanos(), 9).stripTrailingZeros()),
        in -> Duration.ofNanos(in.getDecimalValue().movePointRight(9).longValue()));
    return module;
  }

  private static <T> void text(SimpleModule module, Class<T> type, Function<String, T> parse) {
    scalar(
        module,
        type,
        (value, out) -> out.writeString(value.toString()),
        in -> parse.apply(in.getString()));
    module.addKeyDeserializer(
        type,
        new KeyDeserializer() {
          @Override
          public Object deserializeKey(String key, DeserializationContext context) {
            return parse.apply(key);
          }
        });
  }

  private static <T> void scalar(
      SimpleModule module,
      Class<T> type,
      BiConsumer<T, JsonGenerator> write,
      Function<JsonParser, T> read) {
    module.addSerializer(
        type,
        new ValueSerializer<T>() {
          @Override
          public void serialize(T value, JsonGenerator out, SerializationContext context) {
            write.accept(value, out);
          }
        });
    module.addDeserializer(
        type,
        new ValueDeserializer<T>() {
          @Override
          public T deserialize(JsonParser in, DeserializationContext context) {
            return read.apply(in);
          }
        });
  }
}
