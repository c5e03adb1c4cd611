/**
 * Loads drivers from the jars in the plugin directory. {@code Plugins} lists the jars and checks
 * who can write them, {@code PluginJar} checks each jar, and {@code PluginDriver} runs a plugin's
 * code under a class loader of its own.
 */
@NullMarked
package io.fenceline.server.plugins;

import org.jspecify.annotations.NullMarked;
