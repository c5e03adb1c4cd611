package io.fenceline.stores.etcd;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import io.etcd.jetcd.api.Compare;
import io.etcd.jetcd.api.DeleteRangeRequest;
import io.etcd.jetcd.api.Event;
import io.etcd.jetcd.api.KeyValue;
import io.etcd.jetcd.api.PutRequest;
import io.etcd.jetcd.api.RangeRequest;
import io.etcd.jetcd.api.RequestOp;
import io.etcd.jetcd.api.TxnRequest;
import io.etcd.jetcd.api.WatchCreateRequest;
import io.etcd.jetcd.api.WatchRequest;
import io.etcd.jetcd.api.WatchResponse;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import org.jspecify.annotations.Nullable;

/** Translates between the port's records and etcd's messages, under one key prefix. */
final class EtcdKeyspace {
  /**
   * The numbers of the two {@code fragment} fields of a watch, which etcd has had since 3.4 and
   * jetcd's messages lack.
   */
  private static final int FRAGMENT_IN_REQUEST = 8;

  private static final int FRAGMENT_IN_RESPONSE = 7;

  private final String root;

  /** The prefix gets a closing slash, so that /a never sees the keys of /ab. */
  EtcdKeyspace(String prefix) {
    root = prefix.endsWith("/") ? prefix : prefix + "/";
  }

  RangeRequest get(String key) {
    return RangeRequest.newBuilder().setKey(bytes(key)).build();
  }

  RangeRequest scan(String prefix, @Nullable String afterKey, int limit, long revision) {
    return RangeRequest.newBuilder()
        .setKey(bytes(afterKey == null ? prefix : afterKey + '\0'))
        .setRangeEnd(end(prefix))
        .setLimit(limit)
        .setRevision(revision)
        .build();
  }

  /** Reads at most one key from before the prefix, and one from after it. */
  TxnRequest outside() {
    // A zero byte is the lowest key and, as the end of a range, means that it has no end.
    ByteString zero = ByteString.copyFrom(new byte[1]);
    return TxnRequest.newBuilder()
        .addSuccess(firstKey(zero, bytes("")))
        .addSuccess(firstKey(end(""), zero))
        .build();
  }

  private static RequestOp.Builder firstKey(ByteString from, ByteString to) {
    return RequestOp.newBuilder()
        .setRequestRange(
            RangeRequest.newBuilder().setKey(from).setRangeEnd(to).setLimit(1).setKeysOnly(true));
  }

  WatchRequest watch(String prefix, long fromRevision) {
    UnknownFieldSet allowFragments =
        UnknownFieldSet.newBuilder()
            .addField(FRAGMENT_IN_REQUEST, UnknownFieldSet.Field.newBuilder().addVarint(1).build())
            .build();
    return WatchRequest.newBuilder()
        .setCreateRequest(
            WatchCreateRequest.newBuilder()
                .setKey(bytes(prefix))
                .setRangeEnd(end(prefix))
                .setStartRevision(fromRevision)
                .setUnknownFields(allowFragments))
        .build();
  }

  /** Whether a watch's response is a fragment that is not the last. */
  static boolean moreFragmentsFollow(WatchResponse response) {
    return response.getUnknownFields().getField(FRAGMENT_IN_RESPONSE).getVarintList().contains(1L);
  }

  TxnRequest txn(Transaction transaction) {
    TxnRequest.Builder txn = TxnRequest.newBuilder();
    transaction.guards().forEach(guard -> txn.addCompare(compare(guard)));
    transaction.writes().forEach(write -> txn.addSuccess(operation(write)));
    return txn.build();
  }

  Store.Entry entry(KeyValue stored) {
    return new Store.Entry(key(stored), stored.getValue().toStringUtf8(), stored.getModRevision());
  }

  Store.Change change(Event event) {
    KeyValue stored = event.getKv();
    String value = event.getType() == Event.EventType.PUT ? stored.getValue().toStringUtf8() : null;
    return new Store.Change(key(stored), value, stored.getModRevision());
  }

  private Compare.Builder compare(Transaction.Guard guard) {
    Compare.Builder compare =
        Compare.newBuilder().setKey(bytes(guard.key())).setResult(Compare.CompareResult.EQUAL);
    if (guard instanceof Transaction.RevisionIs is) {
      return compare.setTarget(Compare.CompareTarget.MOD).setModRevision(is.revision());
    }
    ByteString value = ByteString.copyFromUtf8(((Transaction.ValueIs) guard).value());
    return compare.setTarget(Compare.CompareTarget.VALUE).setValue(value);
  }

  private RequestOp.Builder operation(Transaction.Write write) {
    ByteString key = bytes(write.key());
    String value = write.value();
    return value == null
        ? RequestOp.newBuilder().setRequestDeleteRange(DeleteRangeRequest.newBuilder().setKey(key))
        : RequestOp.newBuilder()
            .setRequestPut(
                PutRequest.newBuilder().setKey(key).setValue(ByteString.copyFromUtf8(value)));
  }

  private String key(KeyValue stored) {
    return stored.getKey().toStringUtf8().substring(root.length());
  }

  private ByteString bytes(String key) {
    return ByteString.copyFromUtf8(root + key);
  }

  private ByteString end(String prefix) {
    byte[] end = bytes(prefix).toByteArray();
    end[end.length - 1]++; // UTF-8 has no byte 0xff, so this never carries.
    return ByteString.copyFrom(end);
  }
}
