@NullMarked
package io.fenceline.cli.view;

import org.jspecify.annotations.NullMarked;
