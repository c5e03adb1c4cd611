package io.fenceline.drivers.postgres;

import java.util.List;

/** The content of a server's write-ahead log. */
interface WalContent {
  /** One for each sample, which is {@link WalSample#UNKNOWN} if that WAL is gone. */
  List<String> digests(List<WalSample> samples);
}
