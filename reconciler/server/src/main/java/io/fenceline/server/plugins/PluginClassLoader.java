package io.fenceline.server.plugins;

import io.fenceline.driver.Driver;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;

/** Sees one jar, the JDK and the driver API, so that a plugin's libraries are its own. */
final class PluginClassLoader extends URLClassLoader {
  private static final String API = Driver.class.getPackageName() + ".";

  static {
    registerAsParallelCapable();
  }

  private final Executor threads = Executors.newCachedThreadPool(this::daemon);

  PluginClassLoader(Path jar) throws IOException {
    super(new URL[] {jar.toUri().toURL()}, ClassLoader.getPlatformClassLoader());
  }

  /** The node's API wins over a copy in the jar, whose types the node could not use. */
  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    return name.startsWith(API)
        ? Driver.class.getClassLoader().loadClass(name)
        : super.findClass(name);
  }

  /** Runs a plugin's code. Libraries look for their parts through the thread's context loader. */
  <T, E extends Throwable> T run(Code<T, E> code) throws E {
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    thread.setContextClassLoader(this);
    try {
      return code.run();
    } finally {
      thread.setContextClassLoader(before);
    }
  }

  /** Runs it on a thread that can be left behind if it never returns. */
  <T> FutureTask<T> start(Callable<T> code) {
    FutureTask<T> task = new FutureTask<>(code);
    threads.execute(task);
    return task;
  }

  private Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "plugin");
    thread.setContextClassLoader(this);
    thread.setDaemon(true);
    return thread;
  }

  interface Code<T, E extends Throwable> {
    T run() throws E;
  }
}
