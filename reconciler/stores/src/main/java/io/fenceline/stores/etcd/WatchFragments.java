package io.fenceline.stores.etcd;

import com.google.protobuf.UnknownFieldSet;
import io.etcd.jetcd.api.WatchResponse;

/** The two {@code fragment} fields of etcd's watch, since 3.4, which jetcd's messages lack. */
final class WatchFragments {
  private static final int IN_REQUEST = 8;
  private static final int IN_RESPONSE = 7;

  static final UnknownFieldSet ALLOWED =
      UnknownFieldSet.newBuilder()
          .addField(IN_REQUEST, UnknownFieldSet.Field.newBuilder().addVarint(1).build())
          .build();

  private WatchFragments() {}

  static boolean moreFollow(WatchResponse response) {
    return response.getUnknownFields().getField(IN_RESPONSE).getVarintList().contains(1L);
  }
}
