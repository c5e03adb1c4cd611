package io.fenceline.drivers.support;

import io.fenceline.driver.Deadline;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;

/**
 * A TCP or Unix connection on which every wait ends at a deadline or an interrupt, with a {@link
 * NoAnswerException}.
 */
public final class DeadlineSocket implements Closeable {
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(2);

  private final SocketChannel channel;
  private final Selector selector;

  private DeadlineSocket(SocketChannel channel) throws IOException {
    this.channel = channel;
    try {
      this.selector = Selector.open();
    } catch (IOException e) {
      channel.close();
      throw e;
    }
  }

  public static DeadlineSocket connect(SocketAddress address, Deadline deadline)
      throws IOException {
    requireTime(deadline);
    if (address instanceof InetSocketAddress inet && inet.isUnresolved()) {
      throw new UnknownHostException("the name " + inet.getHostString() + " does not resolve");
    }
    boolean unix = address instanceof UnixDomainSocketAddress;
    SocketChannel channel =
        unix ? SocketChannel.open(StandardProtocolFamily.UNIX) : SocketChannel.open();
    DeadlineSocket socket = new DeadlineSocket(channel);
    try {
      channel.configureBlocking(false);
      if (!unix) {
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
      }
      Deadline connecting = Deadlines.cappedAt(deadline, CONNECT_TIMEOUT);
      channel.connect(address);
      while (!channel.finishConnect()) {
        socket.waitFor(SelectionKey.OP_CONNECT, connecting);
      }
      return socket;
    } catch (IOException | RuntimeException e) {
      socket.close();
      throw e;
    }
  }

  /** Sends nothing once the deadline has passed. */
  public void write(byte[] bytes, Deadline deadline) throws IOException {
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    while (buffer.hasRemaining()) {
      waitFor(SelectionKey.OP_WRITE, deadline);
      channel.write(buffer);
    }
  }

  public void endOutput() throws IOException {
    channel.shutdownOutput();
  }

  /** Reads at least one byte into a buffer that has room, or returns false at the end. */
  public boolean readSome(ByteBuffer buffer, Deadline deadline) throws IOException {
    requireTime(deadline);
    int count;
    while ((count = channel.read(buffer)) == 0) {
      waitFor(SelectionKey.OP_READ, deadline);
    }
    return count > 0;
  }

  /** Reads exactly this many bytes. */
  public ByteBuffer read(int length, Deadline deadline) throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate(length);
    while (buffer.hasRemaining()) {
      if (!readSome(buffer, deadline)) {
        throw new EOFException("the connection was closed");
      }
    }
    return buffer.flip();
  }

  @Override
  public void close() {
    try (channel) {
      selector.close();
    } catch (IOException alreadyBroken) {
      // Nothing more is sent or read.
    }
  }

  private void waitFor(int operation, Deadline deadline) throws IOException {
    channel.register(selector, operation);
    selector.select(ready -> {}, deadline.remaining().toMillis() + 1);
    requireTime(deadline);
  }

  private static void requireTime(Deadline deadline) {
    if (Thread.currentThread().isInterrupted()) {
      throw Deadlines.interrupted();
    }
    if (deadline.expired()) {
      throw new NoAnswerException("no answer in time");
    }
  }
}
