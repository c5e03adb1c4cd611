package io.fenceline.drivers.dns;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.DeadlineSocket;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.IpAddresses;
import io.fenceline.drivers.support.NoAnswerException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Flags;
import org.xbill.DNS.Message;
import org.xbill.DNS.Name;
import org.xbill.DNS.Rcode;
import org.xbill.DNS.Record;
import org.xbill.DNS.Section;
import org.xbill.DNS.TSIG;
import org.xbill.DNS.TSIGRecord;
import org.xbill.DNS.Type;

/**
 * An authoritative server, asked over TCP. With a key, requests are signed and answers verified.
 */
record NameServer(String host, int port) {
  private static final Pattern HOST_AND_PORT =
      Pattern.compile("(?:\\[([^]]+)]|([^:]+))(?::(\\d{1,5}))?");

  static NameServer parse(String text) {
    Matcher parts = HOST_AND_PORT.matcher(text);
    int port =
        !parts.matches() ? 0 : parts.group(3) == null ? 53 : Integer.parseInt(parts.group(3));
    if (port < 1 || port > 65_535) {
      throw new ConfigurationException(
          "'" + DeviceText.quote(text) + "' is not HOST, HOST:PORT or [IP]:PORT");
    }
    return new NameServer(
        parts.group(1) != null
            ? IpAddresses.canonical(parts.group(1))
            : parts.group(2).toLowerCase(Locale.ROOT),
        port);
  }

  /** The records of one name and type. */
  List<Record> lookUp(Name name, int type, @Nullable TSIG key, Deadline deadline) {
    Message query = Message.newQuery(Record.newRecord(name, type, DClass.IN));
    query.getHeader().unsetFlag(Flags.RD);
    Message answer = send(query, key, deadline);
    int code = answer.getRcode();
    if (code == Rcode.SERVFAIL) {
      throw new DeviceException(this + " answered SERVFAIL for " + name);
    } else if ((code != Rcode.NOERROR && code != Rcode.NXDOMAIN)
        || !answer.getHeader().getFlag(Flags.AA)) {
      throw new ConfigurationException(
          "%s gave no authoritative answer for %s (%s)".formatted(this, name, Rcode.string(code)));
    }
    return answer.getSection(Section.ANSWER).stream()
        .filter(record -> record.getName().equals(name))
        .filter(record -> type == Type.ANY || record.getType() == type)
        .toList();
  }

  Message send(Message request, @Nullable TSIG key, Deadline deadline) {
    if (key != null) {
      key.apply(request, null);
    }
    byte[] bytes = exchange(request.toWire(), deadline);
    Message answer;
    try {
      answer = new Message(bytes);
    } catch (IOException e) {
      throw new DeviceException(this + " did not answer with a DNS message");
    }
    if (answer.getHeader().getID() != request.getHeader().getID()) {
      throw new DeviceException(this + " answered another request");
    }
    if (key != null) {
      TSIGRecord signature = answer.getTSIG();
      if (signature != null && signature.getError() != Rcode.NOERROR) {
        throw new ConfigurationException(
            "%s refused the key with %s: %s"
                .formatted(
                    this,
                    Rcode.TSIGstring(signature.getError()),
                    signature.getError() == Rcode.BADTIME
                        ? "its clock and the node's differ by over 300 s"
                        : "check with.key_name, with.key and with.algorithm"));
      } else if (key.verify(answer, bytes, request.getTSIG()) != Rcode.NOERROR) {
        throw new DeviceException(
            "the answer of %s (%s) is not signed with the key"
                .formatted(this, Rcode.string(answer.getRcode())));
      }
    }
    return answer;
  }

  private byte[] exchange(byte[] request, Deadline deadline) {
    try (DeadlineSocket socket =
        DeadlineSocket.connect(new InetSocketAddress(host, port), deadline)) {
      ByteBuffer framed = ByteBuffer.allocate(Short.BYTES + request.length);
      socket.write(framed.putShort((short) request.length).put(request).array(), deadline);
      byte[] answer = new byte[Short.toUnsignedInt(socket.read(Short.BYTES, deadline).getShort())];
      socket.read(answer.length, deadline).get(answer);
      return answer;
    } catch (IOException | NoAnswerException e) {
      throw new NoAnswerException("no answer from " + this + ": " + DeviceText.messageOf(e));
    }
  }

  @Override
  public String toString() {
    return IpAddresses.bracketed(host) + ":" + port;
  }
}
