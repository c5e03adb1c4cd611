/** What operators and workloads are shown. The field names are the API's, in snake case. */
@NullMarked
package io.fenceline.core.view;

import org.jspecify.annotations.NullMarked;
