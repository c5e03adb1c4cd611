/**
 * The picocli commands and their flags. {@code Main} lists them.
 *
 * <p>A client command checks its flags, builds an {@code ApiRequest}, and hands it to a class in
 * {@code cli.action}. An option's Java type picks its converter, in {@code Converters}.
 */
@NullMarked
package io.fenceline.cli.command;

import org.jspecify.annotations.NullMarked;
