package io.fenceline.server.plugins;

import io.fenceline.driver.Driver;
import io.fenceline.support.UserException;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reads a class's constant pool (JVMS 4.4) for what it needs of Java and of the driver API. */
final class ClassNeeds {
  static final String API = Driver.class.getPackageName().replace('.', '/') + "/";

  private static final int MAGIC = 0xCAFEBABE;
  private static final int MAJOR_OF_JAVA_0 = 44;
  private static final int TEXT = 1;
  private static final int CLASS = 7;
  private static final Set<Integer> MEMBERS = Set.of(9, 10, 11);

  /** One constant: a text, or up to two indexes of others. */
  private record Constant(int tag, String text, int first, int second) {}

  private final List<Constant> pool = new ArrayList<>();

  private ClassNeeds() {}

  static void check(String name, byte[] bytes) throws IOException {
    DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes));
    try {
      if (in.readInt() != MAGIC) {
        throw new IOException("no magic number");
      }
      int java = (in.readInt() & 0xFFFF) - MAJOR_OF_JAVA_0;
      if (java > Runtime.version().feature()) {
        throw new UserException(
            "%s needs Java %d, and this is Java %d; build it with --release 17"
                .formatted(name, java, Runtime.version().feature()));
      }
      ClassNeeds needs = new ClassNeeds();
      needs.read(in);
      Optional<String> missing = needs.pool.stream().flatMap(needs::missing).findFirst();
      if (missing.isPresent()) {
        throw new UserException(
            "%s needs a newer driver API, with %s; upgrade Fenceline, or build against its version"
                .formatted(name, missing.get().replace('/', '.')));
      }
    } catch (IOException | IndexOutOfBoundsException e) {
      throw new IOException(name + " is no class", e);
    }
  }

  private void read(DataInputStream in) throws IOException {
    Constant unused = new Constant(0, "", 0, 0);
    int count = in.readUnsignedShort();
    pool.add(unused);
    while (pool.size() < count) {
      int tag = in.readUnsignedByte();
      switch (tag) {
        case TEXT -> pool.add(new Constant(tag, in.readUTF(), 0, 0));
        case CLASS, 8, 16, 19, 20 -> pool.add(new Constant(tag, "", in.readUnsignedShort(), 0));
        case 3, 4, 9, 10, 11, 12, 17, 18 ->
            pool.add(new Constant(tag, "", in.readUnsignedShort(), in.readUnsignedShort()));
        case 15 -> pool.add(new Constant(tag, "", in.readUnsignedByte(), in.readUnsignedShort()));
        case 5, 6 -> {
          // A long or a double takes two places.
          in.skipNBytes(Long.BYTES);
          pool.addAll(List.of(unused, unused));
        }
        default -> throw new IOException("an unknown constant");
      }
    }
  }

  private Stream<String> missing(Constant constant) {
    boolean isMember = MEMBERS.contains(constant.tag());
    if (!isMember && constant.tag() != CLASS) {
      return Stream.empty();
    }
    String owner = text((isMember ? pool.get(constant.first()) : constant).first());
    if (!owner.startsWith(API)) {
      return Stream.empty();
    }
    try {
      Class<?> type = Class.forName(owner.replace('/', '.'), false, Driver.class.getClassLoader());
      if (!isMember) {
        return Stream.empty();
      }
      Constant member = pool.get(constant.second());
      String name = text(member.first());
      return members(type).anyMatch((name + text(member.second()))::equals)
          ? Stream.empty()
          : Stream.of(owner + "." + name);
    } catch (ClassNotFoundException e) {
      return Stream.of(owner);
    }
  }

  private String text(int index) {
    return pool.get(index).text();
  }

  /** Each as its name and descriptor. Every interface has the methods of Object too. */
  private static Stream<String> members(Class<?> type) {
    return Stream.of(
            Stream.of(type.getFields()).map(f -> f.getName() + f.getType().descriptorString()),
            Stream.of(type.getConstructors())
                .map(c -> "<init>" + descriptor(void.class, c.getParameterTypes())),
            Stream.concat(Stream.of(type.getMethods()), Stream.of(Object.class.getMethods()))
                .map(m -> m.getName() + descriptor(m.getReturnType(), m.getParameterTypes())))
        .flatMap(Function.identity());
  }

  private static String descriptor(Class<?> result, Class<?>[] parameters) {
    return MethodType.methodType(result, parameters).toMethodDescriptorString();
  }
}
