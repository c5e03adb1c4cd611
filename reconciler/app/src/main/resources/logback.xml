<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <!-- Messages quote operators and devices, so each is kept to one line of plain text. -->
      <pattern>%d{yyyy-MM-dd'T'HH:mm:ss.SSSX,UTC} %-5level %logger{0}: %replace(%msg){'[\p{Cc}\p{Cf}]',' '}%n</pattern>
    </encoder>
  </appender>

  <logger name="io.fenceline" level="${FENCELINE_LOG_LEVEL:-INFO}"/>
  <!-- Javalin logs a failure to start, which the command line then reports better. -->
  <logger name="io.javalin" level="OFF"/>
  <logger name="io.etcd" level="WARN"/>
  <logger name="io.grpc" level="WARN"/>
  <logger name="io.micrometer" level="ERROR"/>
  <logger name="io.netty" level="WARN"/>
  <logger name="com.networknt" level="WARN"/>
  <logger name="org.apache.sshd" level="ERROR"/>
  <logger name="org.eclipse.jetty" level="WARN"/>
  <logger name="org.eclipse.jgit" level="WARN"/>

  <root level="INFO">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
