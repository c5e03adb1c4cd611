package io.fenceline.testkit.etcd;

/** One etcd process, wherever it runs. Its data and ports outlive a kill. */
interface EtcdMember extends AutoCloseable {
  void start();

  void kill();

  void freeze();

  void thaw();

  String log();

  @Override
  void close();
}
