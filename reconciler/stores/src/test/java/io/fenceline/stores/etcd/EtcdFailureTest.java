package io.fenceline.stores.etcd;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Status;
import java.util.List;
import org.junit.jupiter.api.Test;

class EtcdFailureTest {
  private static final List<Status> TIME_OUTS =
      List.of(
          Status.DEADLINE_EXCEEDED,
          Status.UNKNOWN.withDescription("context deadline exceeded"),
          Status.UNAVAILABLE.withDescription("etcdserver: request timed out"),
          Status.UNAVAILABLE.withDescription(
              "etcdserver: request timed out, possibly due to previous leader failure"));

  @Test
  void aCallLostInAnElectionDoesNotCountAgainstAMemberThatHasAnsweredSince() {
    assertThat(TIME_OUTS)
        .allMatch(status -> new EtcdFailure("a:1", status, true).isIsolatedTimeout());
  }

  @Test
  void anyOtherFailureCountsAgainstTheMember() {
    assertThat(TIME_OUTS)
        .noneMatch(status -> new EtcdFailure("a:1", status, false).isIsolatedTimeout());
    assertThat(
            new EtcdFailure("a:1", Status.UNAVAILABLE.withDescription("io exception"), true)
                .isIsolatedTimeout())
        .isFalse();
  }
}
