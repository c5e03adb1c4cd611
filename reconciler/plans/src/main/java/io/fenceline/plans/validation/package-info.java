/** The checks that span a repository's documents. Start at {@code RepositoryRules}. */
@NullMarked
package io.fenceline.plans.validation;

import org.jspecify.annotations.NullMarked;
