package io.fenceline.server.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.LoggingEvent;
import io.fenceline.engine.store.Json;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.support.Printable;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

class JsonLogTest {
  @Test
  void anyTextAndAStackTraceStayInOneLine() {
    String said = "\"}\n{\\ \u001b[2J \u0085 \u2028 Zürich 😀";
    Object[] arguments = {new PlanName("erp"), new SiteName("dc1"), null, said};
    Logger logger = (Logger) LoggerFactory.getLogger(JsonLogTest.class);
    Throwable thrown = new IllegalStateException("outer", new ArithmeticException("inner"));
    LoggingEvent event = new LoggingEvent("", logger, Level.WARN, "{} {} {} {}", thrown, arguments);
    event.setInstant(Instant.EPOCH);

    String text = new String(new JsonLog("n1").encode(event), UTF_8);

    assertThat(text).endsWith("}\n");
    assertThat(Printable.isPlain(text.strip())).isTrue();
    JsonNode line = Json.MAPPER.readTree(text);
    assertThat(line.path("message").asString()).isEqualTo("erp dc1 null " + said);
    assertThat(line.path("exception").asString()).contains("outer", "\tat ", "inner");
    assertThat(text)
        .startsWith("{\"time\":\"1970-01-01T00:00:00.000Z\",\"level\":\"WARN\"")
        .contains("\"node\":\"n1\",\"plan\":\"erp\",\"site\":\"dc1\"");
  }
}
