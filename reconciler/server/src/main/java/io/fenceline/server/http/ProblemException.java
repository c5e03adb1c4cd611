package io.fenceline.server.http;

import io.fenceline.engine.store.Json;
import io.fenceline.model.plan.PlanName;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import tools.jackson.databind.node.ObjectNode;

/** Thrown by a route to end its request with an RFC 9457 problem document. */
final class ProblemException extends RuntimeException {
  static final String MEDIA_TYPE = "application/problem+json";

  private final int status;
  private final ObjectNode document = Json.MAPPER.createObjectNode();

  ProblemException(HttpStatus status, String detail) {
    this(status.getCode(), detail);
  }

  ProblemException(int status, String detail) {
    super(detail, null, false, false);
    this.status = status;
    document
        .put("type", "about:blank")
        .put("title", HttpStatus.forStatus(status).getMessage())
        .put("status", status)
        .put("detail", detail);
  }

  /** A fault in one field of the body, or one query parameter. */
  static ProblemException field(HttpStatus status, String field, String fault) {
    String name = field.length() > 80 ? field.substring(0, 80) + "..." : field;
    return new ProblemException(status, name + " " + fault).with("field", name);
  }

  static ProblemException noSuchPlan(PlanName plan) {
    return new ProblemException(
        HttpStatus.NOT_FOUND, "there is no plan named " + plan + "; fenceline status lists them");
  }

  /** The remark starts with a comma, or is empty. */
  static ProblemException noQuorum(String remark) {
    return new ProblemException(
        HttpStatus.SERVICE_UNAVAILABLE, "this node cannot reach the store" + remark);
  }

  ProblemException with(String member, Object value) {
    document.set(member, Json.MAPPER.valueToTree(value));
    return this;
  }

  int status() {
    return status;
  }

  byte[] bytes() {
    return Json.MAPPER.writeValueAsBytes(document);
  }

  void send(Context context) {
    context.status(status).contentType(MEDIA_TYPE).result(bytes());
  }
}
