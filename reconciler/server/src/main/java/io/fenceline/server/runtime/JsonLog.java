package io.fenceline.server.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.OutputStreamAppender;
import ch.qos.logback.core.encoder.EncoderBase;
import io.fenceline.engine.store.Json;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.support.Printable;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Map;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/** The log as one JSON object a line. */
public final class JsonLog extends EncoderBase<ILoggingEvent> {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSX").withZone(ZoneOffset.UTC);

  /** A log message's arguments of these types also become fields of the JSON object. */
  private static final Map<Class<?>, String> FIELDS =
      Map.of(PlanName.class, "plan", SiteName.class, "site", HistoryEntry.Event.class, "event");

  private final String node;

  JsonLog(String node) {
    this.node = node;
  }

  /**
   * Switches this process's log to JSON. Uncaught exceptions are logged too, since the JVM would
   * otherwise print them to standard error as plain text.
   */
  public static void install(String node) {
    LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
    ((OutputStreamAppender<ILoggingEvent>)
            context.getLogger(Logger.ROOT_LOGGER_NAME).getAppender("stderr"))
        .setEncoder(new JsonLog(node));

    Thread.setDefaultUncaughtExceptionHandler(
        (thread, thrown) -> LoggerFactory.getLogger(JsonLog.class).error("a thread died", thrown));
  }

  @Override
  public byte[] encode(ILoggingEvent event) {
    ObjectNode line =
        Json.MAPPER
            .createObjectNode()
            .put("time", TIME.format(event.getInstant()))
            .put("level", event.getLevel().toString())
            .put("message", event.getFormattedMessage())
            .put("logger", event.getLoggerName())
            .put("thread", event.getThreadName())
            .put("node", node);
    for (Object argument : Objects.requireNonNullElse(event.getArgumentArray(), new Object[0])) {
      String field = argument == null ? null : FIELDS.get(argument.getClass());
      if (field != null && !line.has(field)) {
        line.put(field, String.valueOf(argument));
      }
    }
    if (event.getThrowableProxy() != null) {
      line.put("exception", ThrowableProxyUtil.asString(event.getThrowableProxy()));
    }
    // JSON does not escape every character that ends a line or moves a cursor, such as U+2028.
    return (Printable.line(line.toString()) + "\n").getBytes(UTF_8);
  }

  @Override
  public byte[] headerBytes() {
    return new byte[0];
  }

  @Override
  public byte[] footerBytes() {
    return new byte[0];
  }
}
