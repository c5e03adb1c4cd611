/**
 * What operators and workloads are shown. Everything here is a pure function of a plan's state or
 * history, and nothing is stored. The records' field names are the API's, in snake case.
 *
 * <ul>
 *   <li>{@code PlanStatuses} builds a {@code PlanStatus}. {@code AttentionList} and {@code
 *       FailoverReadiness} choose its findings, and {@code StatusFindings} words them.
 *   <li>{@code Lease} answers whether a site may accept writes.
 *   <li>{@code PlanReportBuilder} turns a plan's history into its part of {@code fenceline report}.
 * </ul>
 */
@NullMarked
package io.fenceline.core.status;

import org.jspecify.annotations.NullMarked;
