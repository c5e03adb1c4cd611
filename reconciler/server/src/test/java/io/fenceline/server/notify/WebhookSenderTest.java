package io.fenceline.server.notify;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.fenceline.model.plan.NodeName;
import io.fenceline.support.HttpSender;
import io.fenceline.support.TlsFiles;
import io.fenceline.testkit.Services;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import javax.net.ssl.TrustManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Single requests, to a receiver on loopback. */
class WebhookSenderTest {
  private static final HttpSender HTTP = Notifier.http(null);
  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final String KEY = "a key of enough bytes";
  private static final EventBatch BATCH =
      new EventBatch(
          "msg_1",
          new NodeName("n1"),
          0,
          List.of(Notification.of(Notification.Change.NODE_BACK, Instant.EPOCH, "Zürich")));

  @TempDir Path directory;

  @Test
  void itSignsAsTheStandardWebhooksLibrariesDo() {
    NotifySecret key = NotifySecret.inVariable("KEY", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw");
    assertThat(
            NotificationSignature.of(
                key, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, "{\"test\": 2432232314}"))
        .isEqualTo("v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
  }

  @Test
  void opensslAgreesWithEachSignatureOfAReplacedKeyFile() throws Exception {
    Path keys = Files.writeString(directory.resolve("keys"), "the key at the start");
    try (FakeWebhookReceiver webhook = new FakeWebhookReceiver()) {
      NotifyReceiver receiver =
          new NotifyReceiver(ReceiverType.WEBHOOK, url(webhook.url()), NotifySecret.inFile(keys));
      WebhookSender sender = new WebhookSender(receiver, HTTP, TIMEOUT);
      Files.writeString(keys, "\uFEFF" + KEY + "\r\nthe next " + KEY + "\r\n");
      assertThat(sender.post(BATCH).join()).isEqualTo(new DeliveryResult.Delivered());

      FakeWebhookReceiver.Request got = webhook.requests.get(0);
      assertThat(got.body())
          .isEqualTo(
              """
              {"id":"msg_1","node":"n1","dropped":0,"events":\
              [{"event":"NODE_BACK","at":"1970-01-01T00:00:00Z","message":"Zürich"}]}""");
      var header = got.headers();
      Files.writeString(
          directory.resolve("signed"),
          String.join(
              ".",
              header.getFirst("webhook-id"),
              header.getFirst("webhook-timestamp"),
              got.body()));
      assertThat(header.getFirst("webhook-signature"))
          .isEqualTo(hmac(KEY) + " " + hmac("the next " + KEY));

      Files.delete(keys);
      assertThat(sender.post(BATCH).join())
          .isEqualTo(
              new DeliveryResult.Failed("cannot read " + keys + ": no such file or directory"));
      assertThat(webhook.requests).as("nothing goes unsigned").hasSize(1);
    }
  }

  @Test
  void eachWayOfFailingHasAReasonWithoutTheUrl() throws IOException {
    try (FakeWebhookReceiver webhook = new FakeWebhookReceiver()) {
      webhook.status = 400;
      assertThat(post(webhook.url(), HTTP, TIMEOUT))
          .isEqualTo(new DeliveryResult.Refused("status 400"));
      webhook.status = 429;
      webhook.replyHeaders = Map.of("Retry-After", "7");
      assertThat(post(webhook.url(), HTTP, TIMEOUT))
          .isEqualTo(new DeliveryResult.Failed("status 429", Duration.ofSeconds(7)));
      webhook.status = 307;
      webhook.replyHeaders = Map.of("Location", webhook.url() + "/moved", "Retry-After", "soon");
      assertThat(post(webhook.url(), HTTP, TIMEOUT))
          .isEqualTo(new DeliveryResult.Failed("status 307; a redirect is never followed"));
      assertThat(webhook.requests).hasSize(3);
      assertThat(webhook.requests.get(0).body())
          .contains("\"mrkdwn\":false", "\"unfurl_links\":false", "\"unfurl_media\":false");
      webhook.status = 410;
      assertThat(post(webhook.url(), HTTP, TIMEOUT).toString()).contains("channel is archived");
      webhook.status = FakeWebhookReceiver.HANGS;
      assertThat(post(webhook.url(), HTTP, Duration.ofMillis(200)))
          .isEqualTo(new DeliveryResult.Failed("timed out"));
    }
    assertThat(post("http://127.0.0.1:" + Services.freePort() + "/secret-path", HTTP, TIMEOUT))
        .isEqualTo(new DeliveryResult.Failed("cannot connect"));
  }

  @Test
  void aPrivateAuthorityIsTrustedOnlyFromTheCaFile() throws Exception {
    openssl(
        ("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=inbox"
                + " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem")
            .split(" ", -1));
    Path ca = directory.resolve("ca.pem");
    HttpsServer server = HttpsServer.create();
    server.setHttpsConfigurator(
        new HttpsConfigurator(
            TlsFiles.context(
                TlsFiles.identity(ca, directory.resolve("key.pem")), new TrustManager[0])));
    try (FakeWebhookReceiver webhook = new FakeWebhookReceiver(server)) {
      String url = webhook.url().replace("http:", "https:");
      assertThat(post(url, HTTP, TIMEOUT).toString()).contains("--notify-ca-file");
      assertThat(post(url, Notifier.http(ca), TIMEOUT)).isEqualTo(new DeliveryResult.Delivered());
    }
  }

  private String hmac(String key) throws Exception {
    return "v1,"
        + Base64.getEncoder()
            .encodeToString(openssl("dgst", "-sha256", "-binary", "-hmac", key, "signed"));
  }

  private byte[] openssl(String... args) throws Exception {
    ProcessBuilder command = new ProcessBuilder(Services.program("openssl", "openssl").toString());
    command.command().addAll(List.of(args));
    Process process = command.directory(directory.toFile()).start();
    byte[] out = process.getInputStream().readAllBytes();
    assertThat(process.waitFor()).isZero();
    return out;
  }

  private static DeliveryResult post(String url, HttpSender http, Duration timeout) {
    return new WebhookSender(new NotifyReceiver(ReceiverType.SLACK, url(url), null), http, timeout)
        .post(BATCH)
        .join();
  }

  private static NotifySecret url(String url) {
    return NotifySecret.inVariable("URL", url);
  }
}
