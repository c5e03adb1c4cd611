package io.fenceline.server.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.encoder.PatternLayoutEncoder;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.spi.ContextAwareBase;
import java.util.Map;

/**
 * Sets up Logback, which finds this class as a service. It is code and not logback.xml, because
 * parsing XML would add a third to a short command's time.
 */
public final class TextLog extends ContextAwareBase implements Configurator {
  /** Messages quote operators and devices, so each is kept to one line of plain text. */
  private static final String LINE =
      "%d{yyyy-MM-dd'T'HH:mm:ss.SSSX,UTC} %-5level %logger{0}: %replace(%msg){'[\\p{Cc}\\p{Cf}]',' '}%n";

  // Javalin logs a failure to start, which the command line then reports better.
  private static final Map<String, Level> LIBRARIES =
      Map.of(
          "io.javalin",
          Level.OFF,
          "io.etcd",
          Level.WARN,
          "io.grpc",
          Level.WARN,
          "io.micrometer",
          Level.ERROR,
          "io.netty",
          Level.WARN,
          "com.networknt",
          Level.WARN,
          "org.apache.sshd",
          Level.ERROR,
          "org.eclipse.jetty",
          Level.WARN,
          "org.eclipse.jgit",
          Level.WARN);

  @Override
  public ExecutionStatus configure(LoggerContext log) {
    PatternLayoutEncoder encoder = new PatternLayoutEncoder();
    encoder.setContext(log);
    encoder.setPattern(LINE);
    encoder.setCharset(UTF_8);
    encoder.start();
    ConsoleAppender<ILoggingEvent> stderr = new ConsoleAppender<>();
    stderr.setContext(log);
    stderr.setName("stderr");
    stderr.setTarget("System.err");
    stderr.setEncoder(encoder);
    stderr.start();

    Logger root = log.getLogger(Logger.ROOT_LOGGER_NAME);
    root.setLevel(Level.INFO);
    root.addAppender(stderr);
    LIBRARIES.forEach((name, level) -> log.getLogger(name).setLevel(level));
    log.getLogger("io.fenceline")
        .setLevel(Level.toLevel(System.getenv("FENCELINE_LOG_LEVEL"), Level.INFO));
    return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
  }
}
