package io.fenceline.drivers.redfish;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.DeviceException;
import java.net.http.HttpResponse.BodySubscriber;
import java.net.http.HttpResponse.BodySubscribers;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import org.jspecify.annotations.Nullable;

/** A reply as text, given up on as soon as it grows past any real Redfish document. */
final class BoundedBody implements BodySubscriber<String> {
  private static final int MAX_BYTES = 1024 * 1024;

  private final BodySubscriber<String> text = BodySubscribers.ofString(UTF_8);
  private Flow.@Nullable Subscription subscription;
  private long receivedBytes;

  @Override
  public CompletionStage<String> getBody() {
    return text.getBody();
  }

  @Override
  public void onSubscribe(Flow.Subscription subscription) {
    this.subscription = subscription;
    text.onSubscribe(subscription);
  }

  @Override
  public void onNext(List<ByteBuffer> buffers) {
    receivedBytes += buffers.stream().mapToLong(ByteBuffer::remaining).sum();
    if (receivedBytes <= MAX_BYTES) {
      text.onNext(buffers);
    } else if (subscription != null) {
      text.onError(new DeviceException("the BMC's reply is larger than 1 MiB"));
      subscription.cancel();
    }
  }

  @Override
  public void onError(Throwable problem) {
    text.onError(problem);
  }

  @Override
  public void onComplete() {
    text.onComplete();
  }
}
