/** The release's packages and the Helm chart, installed as users install them. */
@NullMarked
package io.fenceline.lab.install;

import org.jspecify.annotations.NullMarked;
