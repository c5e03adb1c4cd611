/** Turns a plan's history into what an auditor asks for. The field names are the API's. */
@NullMarked
package io.fenceline.core.status;

import org.jspecify.annotations.NullMarked;
